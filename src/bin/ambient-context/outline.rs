//! An answer, laid out for a person.

use ambient_context::discovery::Descriptor;
use ambient_context::elements::{Block, Visit};
use ambient_context::operations::one_line;
use ambient_context::{Current, Element, Reading};
use std::fmt::{self, Display};

fn line(text: &str) -> String {
    one_line(text, 200)
}

/// RC.6: the app, its display line, the tree, the focus path and the selected content.
pub fn of(reading: &Reading, current: &Current) -> impl Display {
    fmt::from_fn(move |out| {
        let root = &current.root;
        writeln!(out, "{}", heading(reading, current))?;
        if let Some(caption) = caption(current) {
            writeln!(out, "{caption}")?;
        }
        writeln!(out)?;
        for visit in root.walk() {
            writeln!(out, "{}", entry(visit))?;
        }

        let path: Vec<_> = root.focus_path().map(|step| line(step.title.as_ref().unwrap_or(&step.id))).collect();
        if !path.is_empty() {
            write!(out, "\nFocus: {}", path.join(" > "))?;
        }
        for element in root.selection() {
            write!(out, "\nSelected #{}{}:", line(&element.id), quoted_title(element))?;
            for block in selected_blocks(element) {
                write_block(out, block)?;
            }
        }
        if root.selection().next().is_none() {
            write!(out, "\nNothing is selected.")?;
        }
        Ok(())
    })
}

fn heading(reading: &Reading, current: &Current) -> String {
    let (app, descriptor, root) = (reading.app(), reading.remote().descriptor(), &current.root);
    let name = line(root.title.as_ref().unwrap_or(&descriptor.app.name));
    let mut heading = format!("{name} (app {}, pid {}, instance {}", line(&app.id), app.pid, line(&current.instance));
    if descriptor.r#for.is_some() {
        let via = root.attributes.get("via").and_then(|via| via.as_str());
        heading += &format!(", via {}", line(via.unwrap_or("an unknown route")));
    }
    heading + if current.sensitive { ", sensitive)" } else { ")" }
}

/// RC.19: the text of the selected elements and of what is inside them, in the tree's order.
pub fn selected_text(current: &Current) -> String {
    let blocks = current.root.within_selection().flat_map(|element| &element.content);
    let texts: Vec<_> = blocks.filter_map(|block| block.text.as_deref()).collect();
    texts.join("\n")
}

/// The app's own words for its answer (4.3).
pub fn caption(current: &Current) -> Option<String> {
    let display = current.display.as_ref()?;
    match &display.detail {
        Some(detail) => Some(format!("{} — {detail}", display.title)),
        None => Some(display.title.clone()),
    }
}

/// An app's name and id.
pub fn app_name(app: &Descriptor) -> String {
    format!("{} (app {})", line(&app.app.name), line(&app.answers_for().id))
}

/// How long ago an app was used.
pub fn last_use(app: &Descriptor) -> String {
    match app.seconds_since_use() {
        Some(seconds @ ..120) => format!("last used {seconds} s ago"),
        Some(seconds @ ..7200) => format!("last used {} min ago", seconds / 60),
        Some(seconds) => format!("last used {} h ago", seconds / 3600),
        None if app.reports_use() => "not used yet".into(),
        None => "it does not report when it is used".into(),
    }
}

fn quoted_title(element: &Element) -> String {
    element.title.as_ref().map(|title| format!(" \"{}\"", line(title))).unwrap_or_default()
}

fn entry(Visit { element, depth, visible }: Visit) -> String {
    let mut entry = format!("{}{:?}", "  ".repeat(depth), element.role);
    if let Some(subrole) = &element.subrole {
        entry += &format!(" ({})", line(subrole));
    }
    entry += &format!("{} #{}", quoted_title(element), line(&element.id));
    let states = [
        (element.selected, "selected"),
        (element.focused, "focused"),
        (element.hovered, "hovered"),
        (!visible, "not visible"),
    ];
    for (holds, state) in states {
        if holds {
            entry += &format!(" [{state}]");
        }
    }
    entry
}

/// A selected element's content, and that of what is inside it unless that is listed by itself.
fn selected_blocks(element: &Element) -> Vec<&Block> {
    let inside = element.children.iter().filter(|child| !child.selected).flat_map(selected_blocks);
    element.content.iter().chain(inside).collect()
}

/// Indented, so that no text of the app's can pass for a line of ours.
fn write_block(out: &mut fmt::Formatter, block: &Block) -> fmt::Result {
    if let Some(text) = &block.text {
        for text in text.lines() {
            write!(out, "\n  {text}")?;
        }
        return Ok(());
    }
    match ["uri", "mimeType"].iter().find_map(|field| block.fields.get(*field)?.as_str()) {
        Some(what) => write!(out, "\n  [{:?} {}]", block.r#type, line(what)),
        None => write!(out, "\n  [{:?}]", block.r#type),
    }
}
