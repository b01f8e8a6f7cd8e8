//! Holds SPEC.md, the tests, the modules and the examples together.

use crate::support::SPEC;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

/// A section's heading, its module, its tests, and the modules that it may import.
const SECTIONS: [(&str, &str, &str, &[&str]); 10] = [
    ("10.", "versioning", "s10_versioning", &[]),
    ("5.", "elements", "s05_elements", &[]),
    ("6.", "locations", "s06_locations", &["elements"]),
    ("4.", "operations", "s04_operations", &["elements", "locations", "versioning"]),
    ("8.", "discovery", "s08_discovery", &["versioning"]),
    ("7.", "binding", "s07_binding", &["elements", "locations", "operations", "versioning"]),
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
        Ok(_) if module.ends_with("interop") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => Some(module.with_extension("rs")).into_iter().filter(|file| file.exists()).collect(),
    }
}

fn source(module: &str) -> String {
    files(&root().join(module)).iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

/// Each requirement's id, and whether it is marked untested with a reason.
fn requirements() -> Vec<(&'static str, bool)> {
    let statements = SPEC.lines().filter_map(|line| line.strip_prefix("- **")?.split_once("** "));
    statements.map(|(id, text)| (id, text.contains("*(untested: "))).collect()
}

/// What the names of a requirement's tests begin with: `s08_discovery` and `r8_02_` for R8.2.
fn test_prefixes(id: &str) -> (&'static str, String) {
    let (prefix, number) = id.split_once('.').unwrap();
    let section = format!("{}.", &prefix[1..]);
    let (.., tests, _) =
        SECTIONS.iter().find(|(heading, ..)| heading.trim_start_matches("Appendix ") == section).unwrap();
    (tests, format!("{}_{number:0>2}_", prefix.to_lowercase()))
}

/// Asks this very program, because a search of the source would count tests that are turned off.
fn running_tests() -> Vec<String> {
    let list = |flags: &[&str]| -> BTreeSet<String> {
        let listing = Command::new(std::env::current_exe().unwrap()).args(flags).output().unwrap().stdout;
        String::from_utf8(listing)
            .unwrap()
            .lines()
            .filter_map(|line| Some(line.strip_suffix(": test")?.into()))
            .collect()
    };
    list(&["--list"]).difference(&list(&["--list", "--ignored"])).cloned().collect()
}

fn is_test_of(test: &str, id: &str) -> bool {
    let (module, name) = test_prefixes(id);
    test.starts_with(module) && test.rsplit("::").next().unwrap().starts_with(&name)
}

#[track_caller]
fn assert_none<T: std::fmt::Debug>(what: &str, found: impl Iterator<Item = T>) {
    let found: Vec<_> = found.collect();
    assert!(found.is_empty(), "{what}: {found:#?}");
}

#[test]
fn every_requirement_has_a_running_test_or_a_reason_for_none() {
    let (tests, all) = (running_tests(), requirements());
    assert_eq!(all.iter().map(|(id, _)| id).collect::<BTreeSet<_>>().len(), all.len(), "an id stands twice");
    let wrong = all.iter().filter(|(id, untested)| tests.iter().any(|test| is_test_of(test, id)) == *untested);
    assert_none("with no test, or tested and marked untested", wrong.map(|(id, _)| id));
}

#[test]
fn every_test_names_a_requirement_of_its_section() {
    let (tests, all) = (running_tests(), requirements());
    let of_a_section = tests.iter().filter(|test| SECTIONS.iter().any(|(_, _, module, _)| test.starts_with(module)));
    assert_none("naming no requirement", of_a_section.filter(|test| !all.iter().any(|(id, _)| is_test_of(test, id))));
}

#[test]
fn every_id_that_is_cited_exists() {
    let (text, all) = (source("src") + &source("examples") + SPEC, requirements());
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').map(|word| word.trim_end_matches('.'));
    let is_id = |word: &&str| {
        let parts = word.strip_prefix('R').and_then(|rest| rest.split_once('.'));
        parts.is_some_and(|(section, number)| section.len() <= 2 && number.parse::<u8>().is_ok())
    };
    assert_none("cited, but not in SPEC.md", words.filter(is_id).filter(|word| !all.iter().any(|(id, _)| id == word)));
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

#[test]
fn a_module_imports_only_what_its_section_may() {
    // A name that the crate's root exports stands for the module that it comes from.
    let lib = source("src/lib");
    let exports = lib.lines().filter_map(|line| line.strip_prefix("pub use ")?.split_once("::"));
    let exported: Vec<_> = exports.flat_map(|(module, names)| words(names).map(move |name| (name, module))).collect();
    let owner = |word: &str| {
        let module = SECTIONS.iter().map(|section| section.1).find(|module| *module == word);
        module.or(exported.iter().find(|(name, _)| *name == word).map(|(_, module)| *module))
    };
    for (_, module, _, allowed) in SECTIONS.iter().filter(|section| section.1 != "bin") {
        let text = source(&format!("src/{module}"));
        let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let paths = ["crate::", "super::"].into_iter().flat_map(|start| code.split(start).skip(1));
        let first_words = paths.flat_map(|path| match path.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').filter_map(|item| words(item).next()).collect(),
            None => words(path).take(1).collect::<Vec<_>>(),
        });
        let forbidden = first_words.filter_map(owner).filter(|used| used != module && !allowed.contains(used));
        assert_none(&format!("imported by {module}"), forbidden);
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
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
