//! A SUCI key as the command line and the config name it: `[ID=][KIND:]FILE`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::suci::{KeyFile, Scheme};

#[derive(Clone)]
pub(super) struct KeyName {
    pub id: Option<u8>,
    /// The scheme and whether it is private, for a bare key that does not show them.
    pub kind: Option<(Scheme, bool)>,
    pub path: PathBuf,
}

impl FromStr for KeyName {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let numbered =
            text.split_once('=').filter(|(id, _)| id.bytes().all(|b| b.is_ascii_digit()));
        let id = numbered.map(|(id, _)| id.parse()).transpose();
        let id = id.map_err(|_| "a key id is a number from 0 to 255")?;
        let name = Self::file(numbered.map_or(text, |(_, file)| file));
        if name.path.as_os_str().is_empty() {
            Err("it names no file")
        } else {
            Ok(Self { id, ..name })
        }
    }
}

impl KeyName {
    /// Reads `[KIND:]FILE`.
    pub fn file(text: &str) -> Self {
        let kinded = text.split_once(':').and_then(|(kind, file)| {
            let (name, half) =
                kind.rsplit_once('-').filter(|(_, half)| ["private", "public"].contains(half))?;
            let scheme = Scheme::KEYED.into_iter().find(|scheme| scheme.name() == name)?;
            Some(((scheme, half == "private"), file))
        });
        let (kind, file) = kinded.unzip();
        let path = Path::new(file.unwrap_or(text));
        // No shell expands a tilde that follows `1=`.
        let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
        Self { id: None, kind, path: in_home.map_or(path.into(), |(rest, home)| home.join(rest)) }
    }

    /// The text, if it is no file and looks like a key itself. Such text is never quoted.
    pub fn inline(&self) -> Option<&str> {
        let text = self.path.to_str().filter(|text| text.len() >= 43 && !self.path.exists())?;
        let spelled =
            |extra: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c));
        // A long path with no dot could be base64, so that needs its padding or has to parse.
        let base64 = (spelled("+/=") || spelled("-_="))
            && (text.ends_with('=') || KeyFile::parse(text.as_bytes()).is_ok());
        (spelled(": ") || base64 || text.contains("-----BEGIN ")).then_some(text)
    }
}
