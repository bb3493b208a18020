spectrad_layer(config
  SOURCES address_sections.cpp changes.cpp command_line.cpp curve_file.cpp curve_text.cpp
          document.cpp layout_section.cpp named_files.cpp pools.cpp setting.cpp settings.cpp
          steps.cpp tuning_section.cpp
  USES base wire io pipeline files simulator
  LIBRARIES Boost::program_options yaml)
