//! The keys that the YAML of a core or a UE simulator lists, where [`super::peers`] writes them.

use std::path::{Path, PathBuf};

use fgauth_core::error::{Error, Result};
use fgauth_core::text::line_of;
use yaml_rust2::parser::{Event, Parser};
use zeroize::Zeroizing;

use crate::suci::Scheme;

/// The names that a peer has for a key's fields. Neither letter case nor the place of the list counts.
struct Layout {
    /// The list that the entries are in. A UE has one key, and no list.
    list: Option<&'static str>,
    scheme: &'static str,
    /// With none, a key's id is its position in the list.
    id: Option<&'static str>,
    file: Option<&'static str>,
    private: Option<&'static str>,
    public: Option<&'static str>,
}

const OPEN5GS: Layout = Layout {
    list: Some("hnet"),
    scheme: "scheme",
    id: Some("id"),
    file: Some("key"),
    private: None,
    public: None,
};
const FREE5GC: Layout = Layout {
    list: Some("SuciProfile"),
    scheme: "ProtectionScheme",
    id: None,
    file: None,
    private: Some("PrivateKey"),
    public: Some("PublicKey"),
};
const OAI: Layout = Layout {
    list: Some("subscriber_profiles"),
    scheme: "protection_scheme",
    id: Some("home_network_public_key_id"),
    file: None,
    private: Some("home_network_private_key"),
    public: Some("home_network_public_key"),
};
/// UERANSIM and PacketRusher.
const UE: Layout = Layout {
    list: None,
    scheme: "protectionScheme",
    id: Some("homeNetworkPublicKeyId"),
    file: None,
    private: None,
    public: Some("homeNetworkPublicKey"),
};

/// One key of a config. It has a file, or one or both halves in hex.
pub(super) struct Entry {
    pub line: u64,
    pub id: u8,
    /// The null scheme only for a UE, which then leaves its key unused.
    pub scheme: Scheme,
    pub file: Option<PathBuf>,
    pub private: Option<Zeroizing<String>>,
    pub public: Option<Zeroizing<String>>,
}

/// A mapping or a list that has been opened and not yet closed.
#[derive(Default)]
struct Node {
    line: u64,
    is_list: bool,
    /// The field that it is the value of.
    name: String,
    /// How many items a list has had.
    items: usize,
    /// The field of a mapping whose value comes next.
    pending: Option<String>,
    fields: Vec<(String, Zeroizing<String>)>,
}

impl Node {
    fn get(&self, name: &str) -> Option<&Zeroizing<String>> {
        self.fields.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    fn need(&self, name: &str) -> Result<&Zeroizing<String>> {
        self.get(name)
            .filter(|value| !value.is_empty())
            .ok_or_else(|| Error::input(format!("the entry has no `{name}`")))
    }

    fn number(&self, name: &str) -> Result<u8> {
        let wrong = |_| Error::input(format!("`{name}` is not a number from 0 to 255"));
        self.need(name)?.trim().parse().map_err(wrong)
    }

    /// The key that this mapping describes, if it is one.
    fn entry(&self, parent: Option<&Self>, directory: &Path) -> Result<Option<Entry>> {
        let list = parent.filter(|parent| parent.is_list);
        let describes = |layout: &Layout| match layout.list {
            Some(name) => list.is_some_and(|list| list.name.eq_ignore_ascii_case(name)),
            None => layout.public.is_some_and(|name| self.get(name).is_some()),
        };
        let Some(layout) = [OPEN5GS, FREE5GC, OAI, UE].into_iter().find(describes) else {
            return Ok(None);
        };
        let number = self.number(layout.scheme)?;
        let scheme = Scheme::from_id(number)
            .ok_or_else(|| Error::input(format!("protection scheme {number} is not assigned")))?;
        if scheme == Scheme::Null && layout.list.is_some() {
            return Ok(None);
        }
        let id = match layout.id {
            Some(name) => self.number(name)?,
            None => u8::try_from(list.map_or(0, |list| list.items))
                .map_err(|_| Error::input("the list has more keys than there are ids"))?,
        };
        Ok(Some(Entry {
            line: self.line,
            id,
            scheme,
            file: layout
                .file
                .map(|name| self.need(name))
                .transpose()?
                .map(|file| directory.join(&**file)),
            private: layout.private.map(|name| self.need(name)).transpose()?.cloned(),
            public: layout.public.and_then(|name| self.get(name)).cloned(),
        }))
    }
}

/// Whether `text` has a field that only such a config has, or a section of a core's.
pub(super) fn is_config(text: &str) -> bool {
    const SECTIONS: [&str; 5] = ["udm", "amf", "ausf", "configuration", "ue"];
    let names = [OPEN5GS.list, FREE5GC.list, OAI.list, Some(UE.scheme)];
    text.lines().filter_map(|line| line.split_once(':')).any(|(field, value)| {
        let field = field.trim_matches(|c: char| c.is_whitespace() || "{\"'".contains(c));
        let is_named = |name: &&str| name.eq_ignore_ascii_case(field);
        names.iter().flatten().any(is_named)
            || value.trim().is_empty() && SECTIONS.iter().any(is_named)
    })
}

/// Every key in `text`. The paths of key files are taken from `directory`.
///
/// It walks the parser's events, so that hex is never made a number and no alias is expanded.
pub(super) fn parse(text: &str, directory: &Path) -> Result<Vec<Entry>> {
    if let Some(at) = text.find(":\u{a0}") {
        let error = Error::input("a no-break space follows the colon, and YAML needs a plain one");
        return Err(error.on_line(line_of(text, at)));
    }
    let mut parser = Parser::new_from_str(text);
    let (mut open, mut entries) = (Vec::<Node>::new(), Vec::new());
    loop {
        let (event, mark) = parser.next_token().map_err(|fault| {
            Error::input(format!("it is not valid YAML: {}", fault.info()))
                .on_line(fault.marker().line() as u64)
        })?;
        let opens_list = matches!(event, Event::SequenceStart(..));
        match (event, open.last_mut()) {
            (Event::StreamEnd, _) => return Ok(entries),
            (Event::MappingStart(..) | Event::SequenceStart(..), parent) => {
                let name = parent.and_then(|parent| {
                    parent.items += 1;
                    parent.pending.take()
                });
                let (line, name) = (mark.line() as u64, name.unwrap_or_default());
                open.push(Node { line, is_list: opens_list, name, ..Node::default() });
            }
            (Event::MappingEnd | Event::SequenceEnd, _) => {
                let Some(node) = open.pop().filter(|node| !node.is_list) else { continue };
                let entry = node.entry(open.last(), directory);
                entries.extend(entry.map_err(|error| error.on_line(node.line))?);
            }
            (Event::Scalar(..) | Event::Alias(_), Some(list)) if list.is_list => list.items += 1,
            (Event::Scalar(text, ..), Some(node)) => match node.pending.take() {
                Some(name) => node.fields.push((name, text.into())),
                None => node.pending = Some(text),
            },
            (Event::Alias(_), Some(node)) => node.pending = None,
            _ => {}
        }
    }
}
