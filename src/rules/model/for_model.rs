//! The one public function: an answer and a budget in, and what a model should get out.

use super::binding::rpc::to_json;
use super::images::{Attached, Image};
use super::text::{clip, json_size};
use super::{cut, elements::Element, measure::Measurer, operations::Current};
use serde::Serialize;

const NOTE: &str = "Cut to fit, the selection last. Text that ends in [cut] goes on. cut_children counts the elements \
    left out, and cut_fields marks missing content or attributes.";

/// What a model should get of an answer. See [`Current::for_model`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ForModel {
    /// The answer as JSON. It has no `display`, which is for the user.
    pub json: String,
    /// The selected and focused images. In the JSON, a short text stands in the place of each.
    pub images: Vec<Image>,
    /// If anything was left out, a note for the model on how that is marked.
    pub cut: Option<&'static str>,
}

#[derive(Serialize)]
struct Fields<'a> {
    protocol: &'a str,
    instance: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sensitive: bool,
    root: Option<Element>,
}

impl Current {
    /// Fits the answer into `max_bytes`, counting the JSON and the note. The budget goes to the selection
    /// first, then to the focus path, then to the rest. Several selected things share it fairly.
    ///
    /// The root's id and role are always kept, which can take a few hundred bytes. Up to 8 images
    /// go beside the tree, with 4 MiB of base64 in all.
    ///
    /// ```
    /// let passage = serde_json::json!({ "id": "sel-1", "role": "Text", "selected": true,
    ///     "content": [{ "type": "text", "text": "Is this true? ".repeat(10_000) }] });
    /// let answer = serde_json::json!({ "protocol": "0.2.4", "instance": "k3",
    ///     "root": { "id": "app", "role": "Application", "children": [passage] } });
    ///
    /// let fitted = ambient_context::Current::from_json(answer.to_string())?.for_model(30_000);
    /// assert!(fitted.json.len() <= 30_000 && fitted.json.contains("… [cut]") && fitted.cut.is_some());
    /// # Ok::<(), ambient_context::versioning::Malformed>(())
    /// ```
    pub fn for_model(&self, max_bytes: usize) -> ForModel {
        let (protocol, instance) = (clip(&self.protocol, 40), clip(&self.instance, 140));
        let mut fields = Fields { protocol: &protocol, instance: &instance, sensitive: self.sensitive, root: None };
        let room = max_bytes.saturating_sub(json_size(&fields));

        let attached = Attached::of(&self.root);
        let measurer = Measurer { attached: &attached, budget: room };
        let measured = measurer.measure(&self.root, false);
        let fits = measured.whole <= room;
        let room = if fits { usize::MAX } else { room.saturating_sub(NOTE.len()) };
        fields.root = Some(cut::tree(&measurer, &measured, room));
        ForModel { json: to_json(&fields), images: attached.images(), cut: (!fits).then_some(NOTE) }
    }
}
