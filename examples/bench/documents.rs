//! The trees that are served and read.

use ambient_context::{Element, Role, elements::Block};

const PROSE: &str = include_str!("../../SPEC.md");

/// A name, and the tree. A number is a count of elements, and "1 MB" is ten with that much selected.
pub fn all() -> Vec<(&'static str, Element)> {
    vec![
        ("10", tasks(10, 80)),
        ("1,000", tasks(1000, 80)),
        ("10,000", tasks(10_000, 80)),
        ("1 MB", tasks(10, 1_000_000)),
        ("deep", deep()),
        ("attributes", attributes()),
        ("non-ASCII", non_ascii()),
        ("images", images()),
    ]
}

/// A task list of `elements` elements. Its text is SPEC.md's, with the quotes and line breaks in that.
pub fn tasks(elements: usize, selected_bytes: usize) -> Element {
    let mut words = PROSE.split_whitespace().cycle();
    let mut phrase = |count| words.by_ref().take(count).collect::<Vec<_>>().join(" ");
    let mut row = |n: usize| {
        let row = Element::new(format!("row-{n}"), Role::Row).subrole("task").title(phrase(4));
        match n % 4 {
            0 => row.text(phrase(10)),
            1 => row.attribute("line", n),
            2 => row.url(format!("tasks://row/{n}")),
            _ => row,
        }
    };
    let lists = (4..elements).step_by(50).map(|first| {
        Element::new(format!("list-{first}"), Role::List).children((first + 1..elements.min(first + 50)).map(&mut row))
    });
    app(PROSE.chars().filter(char::is_ascii).cycle().take(selected_bytes).collect(), lists)
}

fn app(selected: String, rest: impl Iterator<Item = Element>) -> Element {
    let selection = Element::new("sel-1", Role::Text).selected().text(selected);
    let notes = Element::new("doc-1", Role::Document).title("notes.md").focused().child(selection);
    let tasks = Element::new("doc-2", Role::Document).title("Tasks").children(rest);
    Element::new("app", Role::Application).title("Bench").children([notes, tasks])
}

/// 100 outlines, each 50 levels deep.
fn deep() -> Element {
    let outline = |n| {
        let level = |depth| Element::new(format!("item-{n}-{depth}"), Role::List).title("An item of the outline");
        (1..50).fold(level(0), |inside, depth| level(depth).child(inside))
    };
    app("Is this true?".into(), (0..100).map(outline))
}

/// 2,000 rows of 20 attributes.
fn attributes() -> Element {
    let row = |n: usize| {
        let row = Element::new(format!("row-{n}"), Role::Row);
        (0..20).fold(row, |row, column| match column % 3 {
            0 => row.attribute(format!("count_{column}"), n * column),
            1 => row.attribute(format!("share_{column}"), n as f64 / 7.0),
            _ => row.attribute(format!("state_{column}"), "in progress"),
        })
    };
    app("Is this true?".into(), (0..2000).map(row))
}

/// 5,000 rows in several scripts.
fn non_ascii() -> Element {
    let text = "月は一日に二度の潮を起こす。 Приливы 🌊 المد والجزر";
    let row = |n| Element::new(format!("row-{n}"), Role::Row).title("Παλίρροια").text(text);
    app(text.repeat(100), (0..5000).map(row))
}

/// Eight selected images, each of 200 KB in base64.
fn images() -> Element {
    let block = Block::image(&"iVBORw0K".repeat(25_000), "image/png");
    let image = |n| Element::new(format!("image-{n}"), Role::Group).selected().block(block.clone());
    app("Is this true?".into(), (0..8).map(image))
}
