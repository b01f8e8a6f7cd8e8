//! Holds SPEC.md, the tests, the modules and the examples together.

use crate::support::SPEC;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

/// A section's heading, its module, its tests, and the modules that it may import.
const SECTIONS: [(&str, &str, &str, &[&str]); 10] = [
    ("10.", "versioning", "s10_versioning", &[]),
    ("5.", "elements", "s05_elements", &[]),
    ("6.", "locations", "s06_locations", &["elements"]),
    ("4.", "operations", "s04_operations", &["elements", "locations", "versioning"]),
    ("8.", "discovery", "s08_discovery", &["versioning"]),
    ("7.", "binding", "s07_binding", PROTOCOL.split_at(5).0),
    ("9.", "rules", "s09_rules", PROTOCOL.split_at(6).0),
    ("Appendix A.", "consent", "sa_consent", PROTOCOL.split_at(7).0),
    ("Appendix B.", "bridge", "sb_bridge", &PROTOCOL),
    // A program of its own, so the compiler keeps it to the public API.
    ("Appendix C.", "bin", "sc_command", &[]),
];
const PROTOCOL: [&str; 8] =
    ["versioning", "elements", "locations", "operations", "discovery", "binding", "rules", "consent"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The Rust files of a module, be it one file or a folder.
fn files(module: &Path) -> Vec<PathBuf> {
    match fs::read_dir(module) {
        Ok(_) if module.ends_with("interop") || module.ends_with("browser") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => Some(module.with_extension("rs")).into_iter().filter(|file| file.exists()).collect(),
    }
}

fn source(module: &str) -> String {
    files(&root().join(module)).iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

/// Each requirement's id, and the first line of its text.
fn requirements() -> Vec<(&'static str, &'static str)> {
    SPEC.lines().filter_map(|line| line.strip_prefix("- **")?.split_once("** ")).collect()
}

fn is_untested(text: &str) -> bool {
    text.contains("*(untested: ")
}

/// The ids of requirements that a text cites.
fn ids_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').map(|word| word.trim_end_matches('.'));
    let is_id = |word: &&str| {
        let parts = word.strip_prefix('R').and_then(|rest| rest.split_once('.'));
        parts.is_some_and(|(section, number)| section.len() <= 2 && number.parse::<u8>().is_ok())
    };
    words.filter(is_id).collect()
}

/// Asks this very program, because a search of the source would count tests that are turned off.
fn listed_tests(flags: &[&str]) -> Vec<String> {
    let listing = Command::new(std::env::current_exe().unwrap()).arg("--list").args(flags).output().unwrap().stdout;
    String::from_utf8(listing).unwrap().lines().filter_map(|line| Some(line.strip_suffix(": test")?.into())).collect()
}

/// The id in a test's name, if the test is in that requirement's section: R8.2 for `s08_discovery::…::r8_02_…`.
fn id_tested_by(test: &str) -> Option<String> {
    let (heading, ..) = SECTIONS.iter().find(|(_, _, module, _)| test.starts_with(module))?;
    let section = heading.trim_prefix("Appendix ").trim_suffix('.');
    let rest = test.rsplit("::").next()?.strip_prefix(&format!("r{}_", section.to_lowercase()))?;
    let number: u8 = rest.get(..3)?.strip_suffix('_')?.parse().ok()?;
    Some(format!("R{section}.{number}"))
}

#[track_caller]
fn assert_none<T: std::fmt::Debug>(what: &str, found: impl Iterator<Item = T>) {
    let found: Vec<_> = found.collect();
    assert!(found.is_empty(), "{what}: {found:#?}");
}

#[test]
fn every_requirement_has_a_running_test_or_a_reason_for_none() {
    let tested: BTreeSet<_> = listed_tests(&[]).iter().filter_map(|test| id_tested_by(test)).collect();
    let all = requirements();
    assert_eq!(all.iter().map(|(id, _)| id).collect::<BTreeSet<_>>().len(), all.len(), "an id stands twice");
    let wrong = all.iter().filter(|(id, text)| tested.contains(*id) == is_untested(text));
    assert_none("with no test, or tested and marked untested", wrong.map(|(id, _)| id));
    assert_none("ignored", listed_tests(&["--ignored"]).into_iter());
}

#[test]
fn every_test_names_a_requirement_of_its_section_and_the_list_is_in_the_specs_order() {
    let all = requirements();
    let mut tests = listed_tests(&[]);
    tests.retain(|test| !test.starts_with("the_"));
    let place = |test: &String| id_tested_by(test).and_then(|tested| all.iter().position(|(id, _)| *id == tested));
    assert_none("naming no requirement", tests.iter().filter(|test| place(test).is_none()));
    assert_none("out of order", tests.windows(2).filter(|pair| place(&pair[0]) > place(&pair[1])));
}

#[test]
fn every_requirement_begins_with_its_source() {
    let is_marked = |text: &str| ["(upstream) ", "(MCP) ", "(ours) "].iter().any(|mark| text.starts_with(mark));
    assert_none("with no mark", requirements().into_iter().filter(|(_, text)| !is_marked(text)));
}

#[test]
fn every_tested_requirement_is_cited_in_a_comment_in_the_source() {
    let text = source("src");
    let comments = text.lines().filter_map(|line| line.split_once("// ").or(line.split_once("//! ")));
    let cited: BTreeSet<_> = comments.flat_map(|(_, comment)| ids_in(comment)).collect();
    let tested = requirements().into_iter().filter(|(_, text)| !is_untested(text)).map(|(id, _)| id);
    assert_none("in no comment", tested.filter(|id| !cited.contains(id)));
}

#[test]
fn every_id_that_is_cited_exists() {
    let (text, all) = (source("src") + &source("examples") + SPEC, requirements());
    let unknown = ids_in(&text).into_iter().filter(|cited| !all.iter().any(|(id, _)| id == cited));
    assert_none("cited, but not in SPEC.md", unknown);
}

#[test]
fn sections_modules_and_tests_are_one_to_one() {
    let headings = SPEC.lines().filter_map(|line| line.strip_prefix("## ")).filter(|heading| heading.contains(". "));
    let mut named: Vec<_> = headings.map(|heading| heading.split_inclusive('.').next().unwrap()).collect();
    let mut known: Vec<_> = SECTIONS.iter().map(|(heading, ..)| *heading).collect();
    named.sort();
    known.sort();
    assert_eq!(named, known);

    let modules = fs::read_dir(root().join("src")).unwrap().map(|entry| entry.unwrap().path().with_extension(""));
    assert_none("in no section", modules.filter(|m| !m.ends_with("lib") && !SECTIONS.iter().any(|s| m.ends_with(s.1))));
    let places =
        SECTIONS.iter().flat_map(|(_, module, tests, _)| [format!("src/{module}"), format!("spec-tests/{tests}")]);
    assert_none("missing", places.filter(|place| files(&root().join(place)).is_empty()));
}

/// A file without its comments.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// Takes one path from the start of `text`, and writes out its groups: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn take_paths(text: &mut &str) -> Vec<String> {
    *text = text.trim_start();
    if text.starts_with('{') {
        let mut paths = Vec::new();
        while !text.starts_with('}') {
            *text = &text[1..];
            paths.extend(take_paths(text));
            *text = &text[text.find([',', '}']).unwrap()..];
        }
        *text = &text[1..];
        return paths;
    }
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap());
    *text = rest.trim_prefix("::");
    match rest.starts_with("::") {
        true => take_paths(text).iter().map(|path| format!("{name}::{path}")).collect(),
        false => vec![name.into()],
    }
}

/// The file that a path leads to from the module in `folder`, through any re-exports.
fn resolve(folder: &Path, path: &str) -> Option<PathBuf> {
    let (name, rest) = path.split_once("::").unwrap_or((path, ""));
    let (inside, file) = (folder.join(name), folder.join(format!("{name}.rs")));
    match name {
        "" | "self" => None,
        "crate" => resolve(&root().join("src"), rest),
        "super" => resolve(folder.parent()?, rest),
        // It stands for linux.rs or macos.rs.
        "profile" => Some(folder.join("linux.rs")),
        // On a Mac, a type's name would otherwise find the file of that name in lower case.
        _ if name.starts_with(char::is_lowercase) && file.exists() => Some(file),
        _ if name.starts_with(char::is_lowercase) && inside.is_dir() => resolve(&inside, rest),
        _ => {
            let index = ["mod.rs", "lib.rs"].iter().map(|index| folder.join(index)).find(|index| index.exists())?;
            let code = code(&index);
            let mut exports = code.split("use ").skip(1).flat_map(|mut text| take_paths(&mut text));
            let export = exports.find(|export| export.ends_with(&format!("::{name}")))?;
            resolve(folder, &format!("{export}::{rest}"))
        }
    }
}

/// Each file of `src/` that has code of its own, and the files that it imports.
fn imports() -> BTreeMap<PathBuf, BTreeSet<PathBuf>> {
    let imported_by = |file: &Path| {
        let code = code(file);
        let is_command = file.starts_with(root().join("src/bin"));
        let mut imported = BTreeSet::new();
        for (start, word) in code.match_indices("super::").chain(code.match_indices("crate::")) {
            let folder = if word == "super::" || is_command { file.parent().unwrap() } else { &root().join("src") };
            if !code[..start].ends_with("::") {
                let paths = take_paths(&mut &code[start + word.len()..]);
                imported.extend(paths.iter().filter_map(|path| resolve(folder, path)));
            }
        }
        imported
    };
    let with_code = files(&root().join("src")).into_iter().filter(|file| !file.ends_with("mod.rs"));
    with_code.map(|file| (file.clone(), imported_by(&file))).collect()
}

/// The module of `src/` that a file is in.
fn module_of(file: &Path) -> &str {
    file.strip_prefix(root().join("src")).unwrap().iter().next().unwrap().to_str().unwrap().trim_suffix(".rs")
}

#[test]
fn a_module_imports_only_what_its_section_may() {
    for (file, imported) in imports() {
        let Some((_, own, _, allowed)) = SECTIONS.iter().find(|section| section.1 == module_of(&file)) else {
            continue;
        };
        let forbidden = imported.iter().filter(|used| module_of(used) != *own && !allowed.contains(&module_of(used)));
        assert_none(&format!("imported by {file:?}"), forbidden);
    }
}

#[test]
fn no_files_import_each_other_even_by_way_of_others() {
    // Files that import none of the rest are taken away, so only a cycle and what imports it can stay.
    let mut rest = imports();
    assert!(rest[&root().join("src/rules/remote.rs")].contains(&root().join("src/discovery/folder.rs")));
    while let Some((leaf, _)) = rest.iter().find(|(_, imported)| !imported.iter().any(|file| rest.contains_key(file))) {
        rest.remove(&leaf.clone());
    }
    assert_none("in a cycle, or importing one", rest.keys());
}

#[test]
fn a_mod_file_only_declares_and_exports() {
    let defines = |file: &PathBuf| {
        let keywords = ["fn", "struct", "enum", "trait", "impl", "const", "static", "type", "macro_rules!"];
        code(file).split_whitespace().any(|word| keywords.contains(&word))
    };
    assert_none(
        "with code",
        files(&root().join("src")).into_iter().filter(|file| file.ends_with("mod.rs")).filter(defines),
    );
}

#[test]
fn the_numbered_sections_never_name_the_crates_root() {
    let numbered = SECTIONS.iter().filter(|(heading, ..)| !heading.starts_with("Appendix"));
    let their_files = numbered.flat_map(|(_, module, ..)| files(&root().join("src").join(module)));
    assert_none("saying crate::", their_files.filter(|file| fs::read_to_string(file).unwrap().contains("crate::")));
}

#[test]
fn every_example_of_the_spec_is_named_and_loaded_by_a_test() {
    let tests = source("spec-tests");
    let names = SPEC.lines().filter_map(|line| line.strip_prefix("```json")).map(str::trim);
    assert_none("never loaded", names.filter(|name| !tests.contains(&format!("example(\"{name}\")"))));
}

#[test]
fn the_readme_shows_the_two_short_programs_as_they_are() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let shown = |name: &&str| readme.contains(source(&format!("examples/{name}")).split_once('\n').unwrap().1);
    assert_none("unlike the README", ["provider", "host"].into_iter().filter(|name| !shown(name)));
}
