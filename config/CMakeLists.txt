spectrad_layer(config
  SOURCES address_sections.cpp command_line.cpp document.cpp layout_section.cpp setting.cpp
          settings.cpp tuning_section.cpp
  USES spectrad_pipeline spectrad_wire Boost::program_options yaml)
