//! RC.14: one line of `serve`'s input. We send on what it says, so it is read strictly.

use ambient_context::elements::{Flaw, Received};
use ambient_context::locations::State;
use ambient_context::{Answer, Location, Rect, operations::one_line, versioning::from_json};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

/// An optional field, which [`read_field`] reads later so that an error can give its name.
type Field = Option<Box<RawValue>>;

/// An unknown field is refused: it may be `sensitive`, misspelt.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a root")]
pub struct Update {
    root: Option<Received>,
    display: Field,
    sensitive: Field,
    locations: Field,
    used: Field,
    // An answer that `read --json` printed is a line too.
    #[serde(rename = "protocol")]
    _protocol: Option<IgnoredAny>,
    #[serde(rename = "instance")]
    _instance: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a display with a title and a detail")]
struct Display {
    title: Option<String>,
    detail: Option<String>,
}

/// A [`Location`], without its tolerance for what it cannot read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a location")]
struct StrictLocation {
    id: String,
    state: State,
    rects: Field,
    window: Field,
    avoid: Field,
    edge: Field,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rectangle")]
struct StrictRect {
    x: f64,
    y: f64,
    w: f64,
    h: f64,
}

/// What is wrong with a line.
pub struct Problem {
    /// RC.15: it may name a field but no value, because hosts are told it.
    pub cause: String,
    /// The id of the element or location, which only the program's author is told.
    pub id: Option<String>,
}

impl Problem {
    pub fn new(cause: impl ToString) -> Self {
        Self { cause: one_line(&cause.to_string(), 300), id: None }
    }

    fn of(id: &str, cause: impl ToString) -> Self {
        Self { id: Some(one_line(id, 128)), ..Self::new(cause) }
    }
}

impl Update {
    pub fn parse(line: String) -> Result<Self, Problem> {
        from_json(line).map_err(|why| {
            let cause = why.to_string().replace(" at line 1 column ", " at column ");
            Problem::new(if why.is_json() { cause } else { format!("not JSON on one line: {cause}") })
        })
    }

    /// RC.20: whether the user has just acted, if the line says.
    pub fn used(&self) -> Result<Option<bool>, Problem> {
        read_field("used", &self.used)
    }

    /// RC.20: whether the line says nothing but `used`, and so leaves the state as it is.
    pub fn is_only_use(&self) -> bool {
        matches!(self, Self { used: Some(_), root: None, display: None, sensitive: None, locations: None, .. })
    }

    /// The whole new state. `via` is the value of `--via`.
    pub fn into_state(self, via: Option<&str>) -> Result<(Answer, Vec<Location>), Problem> {
        let Received { mut root, flaw } = self.root.ok_or_else(|| Problem::new("missing field `root`"))?;
        if let Some(Flaw { element, field, problem }) = flaw {
            return Err(Problem::of(&element, format!("the field {:?} {problem}", one_line(&field, 40))));
        }
        // RC.13
        if via.is_some() || !root.attributes.contains_key("via") {
            root = root.attribute("via", via.unwrap_or("stdin"));
        }

        let mut answer = Answer::new(root).map_err(|error| Problem::of(&error.element, error.rule))?;
        match read_field("display", &self.display)? {
            Some(Display { title: Some(title), detail }) => answer = answer.display(&title, detail.as_deref()),
            Some(Display { detail: Some(_), .. }) => return Err(Problem::new("a display with a detail needs a title")),
            _ => {}
        }
        if read_field("sensitive", &self.sensitive)? == Some(true) {
            answer = answer.sensitive();
        }
        let locations: Vec<CheckedLocation> = read_field("locations", &self.locations)?.unwrap_or_default();
        Ok((answer, locations.into_iter().map(|checked| checked.0).collect::<Result<_, _>>()?))
    }
}

/// Each is checked as it is read, so that a long list is in memory only once.
#[derive(Deserialize)]
#[serde(from = "StrictLocation")]
struct CheckedLocation(Result<Location, Problem>);

impl From<StrictLocation> for CheckedLocation {
    fn from(location: StrictLocation) -> Self {
        Self(location.read().map_err(|problem| Problem::of(&location.id, problem.cause)))
    }
}

impl StrictLocation {
    fn read(&self) -> Result<Location, Problem> {
        // Some languages write every number with a fraction.
        let window: Option<f64> = read_field("window", &self.window)?;
        if window.is_some_and(|window| window.fract() != 0.0) {
            return Err(Problem::new("the field \"window\" is not a whole number"));
        }
        let rects: Vec<StrictRect> = read_field("rects", &self.rects)?.unwrap_or_default();
        let rect = |&StrictRect { x, y, w, h }| Rect { x, y, w, h };
        let location = Location {
            id: self.id.clone(),
            state: self.state,
            rects: rects.iter().map(rect).collect(),
            window: window.map(|window| window as i64),
            avoid: read_field("avoid", &self.avoid)?.as_ref().map(rect),
            edge: read_field("edge", &self.edge)?,
        };
        location.check(&self.id).map_err(Problem::new)?;
        Ok(location)
    }
}

/// An empty list or object is as good as none. Lua and PHP cannot tell the two apart.
fn read_field<T: DeserializeOwned>(name: &str, field: &Field) -> Result<Option<T>, Problem> {
    let Some(json) = field.as_deref().map(RawValue::get).filter(|&json| json != "[]" && json != "{}") else {
        return Ok(None);
    };
    from_json(json).map_err(|why| {
        // The position would count from the start of the field, not of the line.
        let why = why.to_string();
        let cause = why.rsplit_once(" at line ").map_or(&*why, |(cause, _)| cause);
        Problem::new(format!("in the field {name:?}, {cause}"))
    })
}
