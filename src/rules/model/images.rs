//! R9.21: the selected and focused images go beside the tree, since a model cannot read base64.

use super::elements::{Block, BlockType, Element};
use std::borrow::Cow;

const MAX_IMAGES: usize = 8;
const MAX_BASE64: usize = 4 << 20;
/// The formats that models take. Any other could make a client fail the whole request.
const FORMATS: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// An image for a model to see.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Its type, such as `image/png`.
    pub mime_type: String,
    /// Its bytes, in base64.
    pub data: String,
}

/// The images that go beside one tree, each with the block that it comes from.
#[derive(Default)]
pub(super) struct Attached<'a>(Vec<(&'a Block, Image)>);

impl<'a> Attached<'a> {
    pub fn of(root: &'a Element) -> Self {
        let mut attached = Self::default();
        for element in root.within_selection().chain(root.focus_path()) {
            attached.add(element);
        }
        attached
    }

    fn add(&mut self, element: &'a Element) {
        for block in element.content.iter().filter(|block| block.r#type == BlockType::Image) {
            let field = |name| block.fields.get(name).and_then(|value| value.as_str()).unwrap_or_default();
            let (mime_type, data) = (field("mimeType"), field("data"));
            let taken: usize = self.0.iter().map(|(_, image)| image.data.len()).sum();
            let has_room = self.0.len() < MAX_IMAGES && taken + data.len() <= MAX_BASE64;
            if has_room && self.position(block).is_none() && FORMATS.contains(&mime_type) && is_base64(data) {
                self.0.push((block, Image { mime_type: mime_type.into(), data: data.into() }));
            }
        }
    }

    fn position(&self, block: &Block) -> Option<usize> {
        self.0.iter().position(|(attached, _)| std::ptr::eq(*attached, block))
    }

    /// What stands in the tree for `block`.
    pub fn in_tree<'b>(&self, block: &'b Block) -> Cow<'b, Block> {
        match self.position(block) {
            Some(index) => Cow::Owned(placeholder(index)),
            None => Cow::Borrowed(block),
        }
    }

    pub fn images(self) -> Vec<Image> {
        self.0.into_iter().map(|(_, image)| image).collect()
    }
}

/// What stands in the tree for the image at `index`.
pub(crate) fn placeholder(index: usize) -> Block {
    Block::text(format!("[attached image {}]", index + 1))
}

fn is_base64(data: &str) -> bool {
    let digits = data.trim_suffix('=').trim_suffix('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    !digits.is_empty() && data.len().is_multiple_of(4) && digits.bytes().all(is_digit)
}
