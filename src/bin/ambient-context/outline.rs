//! An answer, laid out for a person.

use ambient_context::elements::{Block, Visit};
use ambient_context::operations::one_line;
use ambient_context::{Current, Element, Reading};

fn line(text: &str) -> String {
    one_line(text, 200)
}

/// The app, its display line, the tree, the focus path and the selected content.
pub fn of(reading: &Reading, current: &Current) -> String {
    let (app, descriptor, root) = (reading.app(), reading.remote().descriptor(), &current.root);
    let name = line(root.title.as_ref().unwrap_or(&descriptor.app.name));
    let mut heading = format!("{name} (app {}, pid {}, instance {}", line(&app.id), app.pid, line(&current.instance));
    if descriptor.r#for.is_some() {
        let via = root.attributes.get("via").and_then(|via| via.as_str());
        heading += &format!(", via {}", line(via.unwrap_or("an unknown route")));
    }
    let mut lines = vec![heading + if current.sensitive { ", sensitive)" } else { ")" }];
    if let Some(display) = &current.display {
        lines.push(display.detail.iter().fold(display.title.clone(), |title, detail| format!("{title} — {detail}")));
    }
    lines.push(String::new());
    lines.extend(root.walk().map(entry));
    lines.push(String::new());

    let path: Vec<_> = root.focus_path().map(|element| line(element.title.as_ref().unwrap_or(&element.id))).collect();
    if !path.is_empty() {
        lines.push(format!("Focus: {}", path.join(" > ")));
    }
    for element in root.selection() {
        let title = element.title.iter().map(|title| format!(" \"{}\"", line(title))).collect::<String>();
        lines.push(format!("Selected #{}{title}:", line(&element.id)));
        lines.extend(selected_blocks(element).flat_map(content));
    }
    if root.selection().next().is_none() {
        lines.push("Nothing is selected.".into());
    }
    lines.join("\n")
}

fn entry(Visit { element, depth, visible }: Visit) -> String {
    let mut entry = format!("{}{:?}", "  ".repeat(depth), element.role);
    entry.extend(element.subrole.iter().map(|subrole| format!(" ({})", line(subrole))));
    entry.extend(element.title.iter().map(|title| format!(" \"{}\"", line(title))));
    entry.extend([" #", &line(&element.id)]);
    let states = [
        (element.selected, "selected"),
        (element.focused, "focused"),
        (element.hovered, "hovered"),
        (!visible, "not visible"),
    ];
    entry.extend(states.iter().filter(|(holds, _)| *holds).flat_map(|(_, state)| [" [", state, "]"]));
    entry
}

/// A selected element's content, and that of what is inside it unless that is listed by itself.
fn selected_blocks(element: &Element) -> Box<dyn Iterator<Item = &Block> + '_> {
    Box::new(
        element.content.iter().chain(element.children.iter().filter(|child| !child.selected).flat_map(selected_blocks)),
    )
}

/// Indented, so that no text of the app's can pass for a line of ours.
fn content(block: &Block) -> Vec<String> {
    match &block.text {
        Some(text) => text.lines().map(|text| format!("  {text}")).collect(),
        None => {
            let what = ["uri", "mimeType"].iter().find_map(|field| block.fields.get(*field)?.as_str());
            vec![format!("  [{:?}{}]", block.r#type, what.map(|what| format!(" {}", line(what))).unwrap_or_default())]
        }
    }
}
