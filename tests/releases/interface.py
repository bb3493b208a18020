"""What a program that was compiled against spectrad's headers relies on, as lines of text."""

import json
import subprocess

COMPILER = ["clang++", "-std=c++17", "-w"]
FUNCTIONS = ("FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl")


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def exported_symbols(library):
    lines = output_of("nm", "--dynamic", "--defined-only", library).splitlines()
    return {line.split()[-1] for line in lines}


def declarations(source, headers):
    """Clang's syntax trees of whatever has `spectrad` in its name, the namespace included."""
    flags = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=spectrad"]
    trees = output_of(*COMPILER, f"-I{headers}", *flags, "-xc++", "-", input=source)
    return json.loads("[" + trees.replace("\n}\n{", "\n},\n{") + "]")


def class_fact(node, name):
    """All members are in one fact, so that a new one changes it even if it fits into padding."""
    bases = [base["type"]["qualType"] for base in node.get("bases", [])]
    passed = "registers" if node["definitionData"].get("canPassInRegisters") else "memory"
    parts = [f'"{name}: size " << sizeof({name}) << ", aligned to " << alignof({name})']
    parts.append(f'", passed in {passed}, bases {bases}"')
    access = "private" if node["tagUsed"] == "class" else "public"
    for child in node.get("inner", []):
        member = f"{name}::{child.get('name')}"
        if child["kind"] == "AccessSpecDecl":
            access = child["access"]
        elif child["kind"] == "FieldDecl":
            parts.append(f'"; at " << offsetof({name}, {child["name"]})')
            if access == "private":  # It may be renamed, and so may its type.
                parts.append(f'" private bytes " << sizeof({member})')
            else:
                parts.append(f'" {child["name"]} " << typeid({member}).name()')
        elif child.get("virtual"):
            parts.append(f'"; virtual {child["name"]}"')
    return " << ".join(parts)


def fact_expressions(node, scope=""):
    """Yields a C++ expression for each fact, to be written to a stream."""
    kind, name = node["kind"], f"{scope}::{node.get('name')}"
    children = node.get("inner", [])
    if node.get("isImplicit"):
        return
    if kind in FUNCTIONS:
        # A symbol does not say what its function returns.
        yield json.dumps(f"{name}: {node['type']['qualType']}")
    elif kind == "EnumDecl":
        yield f'"{name}: size " << sizeof({name})'
        for child in children:
            if child["kind"] == "EnumConstantDecl":
                yield f'"{name}::{child["name"]}: " << long({name}::{child["name"]})'
    elif kind == "NamespaceDecl" or node.get("completeDefinition"):
        if kind != "NamespaceDecl":
            yield class_fact(node, name)
        for child in children:
            yield from fact_expressions(child, name)


def facts(headers, scratch):
    """The layouts, enumerators and signatures of the headers under the folder `headers`."""
    files = sorted(path for path in headers.glob("spectrad/**/*") if path.is_file())
    source = "".join(f'#include "{path}"\n' for path in files)
    program = f"{source}#include <cstddef>\n#include <iostream>\n#include <typeinfo>\n"
    program += "int main() {\n"
    for tree in declarations(source, headers):
        program += "".join(f"std::cout << {each} << '\\n';\n" for each in fact_expressions(tree))
    binary = scratch / "facts"
    flags = [f"-I{headers}", "-fno-access-control", "-o", binary]
    output_of(*COMPILER, *flags, "-xc++", "-", input=program + "}\n")
    return set(output_of(binary).splitlines())
