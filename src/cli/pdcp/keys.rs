//! Keys from flags and from key files. No message here quotes what it was given.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::hex::parse_hex_into;
use zeroize::Zeroizing;

use crate::cli::input;
use crate::host::files;
use crate::host::paste::{self, Disguise, Shape};
use crate::pdcp::{Algorithm, Key, Purpose};

/// A key of the hierarchy in TS 33.501 §6.2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Amf,
    Gnb,
    Algorithm(Purpose),
}

const NAMES: [(Name, &str); 8] = [
    (Name::Amf, "K_AMF"),
    (Name::Gnb, "K_gNB"),
    (Name::Algorithm(Purpose::NasEnc), "K_NASenc"),
    (Name::Algorithm(Purpose::NasInt), "K_NASint"),
    (Name::Algorithm(Purpose::RrcEnc), "K_RRCenc"),
    (Name::Algorithm(Purpose::RrcInt), "K_RRCint"),
    (Name::Algorithm(Purpose::UpEnc), "K_UPenc"),
    (Name::Algorithm(Purpose::UpInt), "K_UPint"),
];

impl Name {
    pub fn label(self) -> &'static str {
        NAMES.iter().find(|(name, _)| *name == self).expect("every name is listed").1
    }

    /// How the algorithms that take it are named.
    fn family(self) -> Option<&'static str> {
        match self {
            Self::Algorithm(Purpose::NasEnc | Purpose::RrcEnc | Purpose::UpEnc) => Some("nea"),
            Self::Algorithm(_) => Some("nia"),
            _ => None,
        }
    }

    /// Reads a name alone, or with its algorithm as in `K_UPenc.nea2`.
    fn with_algorithm(text: &str) -> Option<(Self, Option<Algorithm>)> {
        // No name is as long as a key, so no key is copied in order to be compared with one.
        if text.len() >= 16 {
            return None;
        }
        let Some((name, suffix)) = text.split_once('.') else {
            return Some((Self::parse(text)?, None));
        };
        let name = Self::parse(name)?;
        let id: u8 = suffix.to_ascii_lowercase().strip_prefix(name.family()?)?.parse().ok()?;
        Some((name, Some(Algorithm::ALL.into_iter().find(|algorithm| algorithm.id() == id)?)))
    }

    /// Reads `K_RRCint`, `krrcint` and `rrc-int` alike.
    fn parse(text: &str) -> Option<Self> {
        let letters = |text: &str| text.replace(['_', '-'], "").to_ascii_lowercase();
        let text = letters(text);
        let found =
            NAMES.iter().find(|(_, label)| [letters(label), letters(&label[1..])].contains(&text));
        found.map(|(name, _)| *name)
    }

    pub fn parent_of(purpose: Purpose) -> Self {
        if matches!(purpose, Purpose::NasEnc | Purpose::NasInt) { Self::Amf } else { Self::Gnb }
    }
}

type Bytes = Zeroizing<Vec<u8>>;

fn from_hex(text: &str) -> Result<Bytes> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(text.len() / 2));
    paste::value(text.as_bytes(), &mut bytes).map_err(|why| {
        Error::input(why).hint("write the key in hex; the name of a file goes to --key-file")
    })?;
    Ok(bytes)
}

fn wrong_length(what: &str, expected: usize, bytes: &[u8]) -> Error {
    let (expected, found) = (2 * expected, 2 * bytes.len());
    let looks = Disguise::of(bytes).map(|disguise| format!(", which look like {disguise}"));
    let looks = looks.unwrap_or_default();
    Error::input(format!("{what} has {expected} hex digits, and this has {found}{looks}"))
}

fn algorithm_key(bytes: &[u8]) -> Result<Key> {
    bytes.try_into().map(Key::from_bytes).map_err(|_| {
        wrong_length("an algorithm key", 16, bytes).hint(match bytes.len() {
            32 => {
                "if it is K_gNB, `fgauth pdcp derive` gives its algorithm keys; if it is a 256-bit \
                 algorithm key from a log, give its last 32 digits"
            }
            _ => "check that it was copied whole",
        })
    })
}

fn parent_key(name: Name, bytes: &[u8]) -> Result<&[u8; 32]> {
    let hint = "check that it is the right key, and that it was copied whole";
    bytes.try_into().map_err(|_| wrong_length(name.label(), 32, bytes).hint(hint))
}

/// The key for algorithms that take none.
pub(super) fn null() -> Key {
    Key::from_bytes(&[0; 16])
}

/// An algorithm key given in hex to `flag`.
pub(super) fn from_flag(flag: &str, text: &str) -> Result<Key> {
    from_hex(text).and_then(|bytes| algorithm_key(&bytes)).map_err(|error| error.about(flag))
}

struct Named {
    name: Name,
    /// The one algorithm that it was derived for, if that is stated.
    algorithm: Option<Algorithm>,
    /// As many as its name calls for.
    bytes: Bytes,
}

impl Named {
    fn suits(&self, algorithm: Option<Algorithm>) -> bool {
        self.algorithm.zip(algorithm).is_none_or(|(ours, theirs)| ours == theirs)
    }

    fn key_for(&self, algorithm: Algorithm) -> Result<Key> {
        let Some(ours) = self.algorithm.filter(|ours| *ours != algorithm) else {
            return algorithm_key(&self.bytes);
        };
        let (label, family) = (self.name.label(), self.name.family().unwrap_or_default());
        Err(Error::input(format!(
            "its {label} is for {family}{}, not {family}{}",
            ours.id(),
            algorithm.id()
        ))
        .hint("each algorithm has keys of its own; derive them, or give K_gNB"))
    }
}

/// The keys that a command was given.
#[derive(Default)]
pub(super) struct Keys {
    named: Vec<Named>,
    /// A key that stood alone, with no name.
    bare: Bytes,
    /// The file that they came from.
    origin: String,
}

impl Keys {
    /// Adds a key given in hex to `flag`, if it was.
    pub fn add_flag(&mut self, flag: &str, name: Name, text: Option<&str>) -> Result<()> {
        text.map_or(Ok(()), |text| self.add(name, None, text).map_err(|error| error.about(flag)))
    }

    fn add(&mut self, name: Name, algorithm: Option<Algorithm>, text: &str) -> Result<()> {
        let bytes = from_hex(text)?;
        match name {
            Name::Algorithm(_) => drop(algorithm_key(&bytes)?),
            _ => drop(parent_key(name, &bytes)?),
        }
        match self.get(name, algorithm) {
            None => self.named.push(Named { name, algorithm, bytes }),
            Some(earlier) if earlier.bytes == bytes => {}
            Some(_) => {
                return Err(Error::input(format!(
                    "{} is given twice, and differently",
                    name.label()
                ))
                .hint("keep the keys of one UE and one connection in a file"));
            }
        }
        Ok(())
    }

    /// Reads one key in hex, or lines of `NAME = HEX`. `#` starts a comment.
    pub fn read(path: &Path) -> Result<Self> {
        let spelling = path.as_os_str().as_encoded_bytes();
        let digits = spelling.strip_prefix(b"0x").unwrap_or(spelling);
        if digits.len() >= 32
            && digits.iter().all(|byte| byte.is_ascii_hexdigit() || b": ".contains(byte))
            && !path.exists()
        {
            return Err(Error::input("--key-file was given a key, not the name of a file")
                .hint("put the key in a file, or see --help for the flag that takes it as it is"));
        }
        let text = files::read_text(path, files::SMALL)?;
        let bare = Zeroizing::new(Vec::with_capacity(text.len() / 2));
        let mut keys = Self { named: Vec::new(), bare, origin: input::name(path) };
        keys.read_text(&text)?;
        if keys.named.is_empty() == keys.bare.is_empty() {
            let what = if keys.bare.is_empty() { "no key" } else { "keys with names and without" };
            return Err(Error::input(format!("{} holds {what}", keys.origin)).hint(FORMAT));
        }
        // Such a 128-bit key is as long as K_gNB.
        if Disguise::of(&keys.bare) == Some(Disguise::Twice) && keys.bare.len() == 32 {
            return Err(Error::input(format!("{} holds {}", keys.origin, Disguise::Twice))
                .hint("give that text as the key, or write `K_gNB =` before it if it is K_gNB"));
        }
        let is_key = |line: &&str| line.len() == 32 && line.bytes().all(|b| b.is_ascii_hexdigit());
        if keys.bare.len() == 32 && text.lines().map(str::trim).filter(is_key).count() == 2 {
            return Err(Error::input(format!(
                "{} may hold two keys, or one on two lines",
                keys.origin
            ))
            .hint("put a name before each key, as in `K_UPint = HEX`, or join the lines"));
        }
        Ok(keys)
    }

    fn read_text(&mut self, text: &str) -> Result<()> {
        let unread =
            |why: &dyn std::fmt::Display| Error::input(why).about(&self.origin).hint(FORMAT);
        if paste::is_openssl_text(text.as_bytes()) {
            return Err(unread(&"it is a key pair, as `openssl pkey -text` prints one"));
        }
        // A dump, or the hex after a time, is one key with no name.
        let mut pasted = Zeroizing::new(Vec::with_capacity(text.len() / 2));
        match paste::value(text.as_bytes(), &mut pasted) {
            Ok(Shape::Dump | Shape::AfterTime) => {
                self.bare = pasted;
                return Ok(());
            }
            Err(why) if paste::is_dump(text.as_bytes()) => return Err(unread(&why)),
            _ => {}
        }
        let lines = text.split_terminator('\n').flat_map(|line| line.trim_end().split('\r'));
        for (number, line) in (1..).zip(lines) {
            self.read_line(line).map_err(|error| error.at(&self.origin, number))?;
        }
        Ok(())
    }

    fn read_line(&mut self, line: &str) -> Result<()> {
        let filler = |c: char| c.is_whitespace() || "=:,;\"'".contains(c);
        let content = line.split('#').next().unwrap_or(line).trim_matches(filler);
        let (first, rest) = content.split_once(filler).unwrap_or((content, ""));
        if let Some((name, algorithm)) = Name::with_algorithm(first) {
            return self.add(name, algorithm, rest.trim_matches(filler));
        }
        // In a line of a log, the name is the last word before the hex.
        let mut bytes = Zeroizing::new(Vec::with_capacity(content.len() / 2));
        if let Ok(pasted) = paste::message(content.as_bytes(), &mut bytes)
            && let Some((label, hex)) = content.split_at_checked(pasted.place.start)
            && let Some(last) =
                label.split(|c| filler(c) || "[]".contains(c)).rfind(|word| !word.is_empty())
            && let Some((name, algorithm)) = Name::with_algorithm(last)
        {
            return self.add(name, algorithm, hex);
        }
        parse_hex_into(content.as_bytes(), &mut self.bare).map_err(|why| {
            let message = match paste::named(content.as_bytes()) {
                Some(cause) => cause.into(),
                None => format!("it starts with no key's name, and is not hex: {why}"),
            };
            Error::input(message).hint(FORMAT)
        })
    }

    fn get(&self, name: Name, algorithm: Option<Algorithm>) -> Option<&Named> {
        self.named.iter().find(|key| key.name == name && key.suits(algorithm))
    }

    /// The key for `purpose` under its parent, if that is here. A key with no name is K_gNB.
    pub fn derive(&self, purpose: Purpose, algorithm: Algorithm) -> Result<Option<Key>> {
        let name = Name::parent_of(purpose);
        let bare = Some(&self.bare[..]).filter(|bare| name == Name::Gnb && !bare.is_empty());
        let Some(bytes) = self.get(name, None).map(|key| &key.bytes[..]).or(bare) else {
            return Ok(None);
        };
        let parent = parent_key(name, bytes).map_err(|error| {
            error.about(&self.origin).hint(
                "a key with no name is taken for K_gNB; put another's name before it, as in \
                 `K_UPint = HEX`",
            )
        })?;
        Ok(Some(Key::derive(parent, purpose, algorithm)))
    }

    /// The key for `purpose`, as it was given or else derived.
    pub fn find(&self, purpose: Purpose, algorithm: Algorithm) -> Result<Option<Key>> {
        let name = Name::Algorithm(purpose);
        let given = |key: &Named| key.key_for(algorithm).map_err(|error| error.about(&self.origin));
        match self.get(name, Some(algorithm)) {
            _ if algorithm == Algorithm::Null => Ok(Some(null())),
            Some(key) => given(key).map(Some),
            None => match self.derive(purpose, algorithm)? {
                None => self.get(name, None).map(given).transpose(),
                derived => Ok(derived),
            },
        }
    }

    /// The file's one key, for this algorithm of the `family` nea or nia.
    pub fn only(&self, family: &str, algorithm: Algorithm) -> Result<Key> {
        let key = match &self.named[..] {
            [] => algorithm_key(&self.bare),
            [key] if key.name.family().is_some_and(|ours| ours != family) => Err(Error::input(
                format!("it holds {}, which is no key for {family}", key.name.label()),
            )
            .hint("a MAC takes a key that ends in int, and a cipher one that ends in enc")),
            [key] => key.key_for(algorithm),
            several => {
                Err(Error::input(format!("it holds {} keys, and this takes one", several.len()))
                    .hint(
                        "write the one to a file of its own, as `fgauth pdcp derive --only` does",
                    ))
            }
        };
        key.map_err(|error| error.about(&self.origin))
    }
}

const FORMAT: &str = "a key file holds one key in hex, or lines such as `K_gNB = HEX`, with \
                      K_gNB, K_AMF, K_RRCenc, K_RRCint, K_UPenc, K_UPint, K_NASenc or K_NASint";

/// Refuses to read both the keys and the data from stdin.
pub(super) fn check_stdin(key_file: Option<&Path>, data_from_stdin: bool) -> Result<()> {
    if data_from_stdin && key_file.is_some_and(files::is_stdio) {
        return Err(Error::input("the key and the data cannot both come from stdin")
            .hint("give one of them as a file"));
    }
    Ok(())
}
