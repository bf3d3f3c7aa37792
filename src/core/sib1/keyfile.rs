//! Files of cell keys, and the three files with which a key is made in two halves.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use zeroize::Zeroizing;

use super::block::KeyName;
use super::sign::{Issuer, window_millis};
use super::trust::AuthorityKey;
use super::{Anchor, CellKey, Fingerprint, SignOptions};
use crate::Timestamp;
use crate::document::{Format, Hex, RECOPY, Writer, check_memory};
use crate::duration::Span;
use crate::e2ibs::{Commitment, PartialKey, Request, RequestSecret, SigningKey};
use crate::error::{Error, Kind, Result};
use crate::fourq::Scalar;
use crate::nr::{CellId, Plmn, Radio};
use crate::secret::{OPERATION, TASK, sha256, wiping_stack};
use crate::text::line_of;

pub const KEYS: Format = Format { name: "keys", version: 1, made_by: "key extract" };
pub const RESPONSES: Format =
    Format { name: "responses", version: 1, made_by: "key extract --request" };
pub const REQUEST: Format = Format { name: "request", version: 1, made_by: "key request" };
/// Version 2 differs from 1 only in that it takes no unsigned response.
pub const REQUEST_SECRET: Format =
    Format { name: "request-secret", version: 2, made_by: "key request" };

/// How a response's signature starts. It is a comment, since fgauth 0.1.0 refuses unknown fields,
/// and base stations are upgraded after their PKG.
const SIGNATURE: &str = "# signature";
/// A TOML tree is ten times the size of its text, so a bundle is read this many keys at a time.
const PIECE: usize = 1000;

/// The PKG's answer to a request. It is not secret.
pub struct Response {
    pub name: KeyName,
    pub issuer: Arc<Issuer>,
    pub defaults: SignOptions,
    pub params: [u8; 32],
    /// The request's Q.
    pub request: [u8; 32],
    pub partial: PartialKey,
    /// By the PKG's authority. fgauth 0.1.0 made none.
    pub signature: Option<[u8; 64]>,
}

impl Response {
    /// All that goes into the completed key.
    fn values(&self) -> Vec<u8> {
        let window = self.defaults.window.map_or(0, |window| window.as_nanos() as u64);
        let radio = self.defaults.radio.map_or(u32::MAX, |radio| radio.0);
        let PartialKey { commitment, z, .. } = &self.partial;
        let half = [self.params, *commitment, self.request, *z.to_bytes()];
        [&self.name.encode(), half.as_flattened(), &window.to_be_bytes(), &radio.to_be_bytes()]
            .concat()
    }

    pub fn signed(self, authority: &AuthorityKey) -> Self {
        Self { signature: Some(authority.sign_response(&self.values())), ..self }
    }

    /// Checks that it is from a PKG key of the anchor, and its signature if it has one. Says
    /// whether it has.
    pub fn check(&self, anchor: &Anchor) -> Result<bool> {
        anchor.params_for(&self.name, &self.params)?;
        let Some(signature) = &self.signature else { return Ok(false) };
        let verified = anchor.authority.verify_response(&self.values(), signature);
        verified.map(|()| true).map_err(|error| Error { kind: Kind::Refused, ..error })
    }
}

/// What a PKG hands out.
pub enum Issued {
    Key(CellKey),
    Response(Response),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bundle {
    pkg: Fingerprint,
    plmns: Vec<Plmn>,
    #[serde(default)]
    key: Vec<Stored>,
}

impl Bundle {
    /// Reads the keys in `text[piece]`, under the file's opening, which ends at `opening`.
    fn piece(format: Format, text: &str, opening: usize, piece: Range<usize>) -> Result<Self> {
        let mut joined = Zeroizing::new([&text[..opening], &text[piece.clone()]].concat());
        if format == RESPONSES {
            *joined = joined.replace(&format!("\n{SIGNATURE} ="), "\nsignature =");
        }
        format.parse(&joined).map_err(|error| {
            let first = line_of(text, opening);
            if error.line.is_none_or(|line| line < first) {
                return error;
            }
            error.lines_later(line_of(text, piece.start) - first)
        })
    }
}

/// One `[[key]]` of a key file or a response file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Stored {
    cell: CellId,
    seq: u32,
    expiry: Timestamp,
    key_id: u8,
    window: Option<Span>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
    params: Hex<32>,
    commitment: Hex<32>,
    request: Option<Hex<32>>,
    /// Boxed, so that a growing list of these leaves no copy behind.
    #[serde(alias = "partial")]
    secret: Box<Hex<32>>,
    check: Hex<8>,
    signature: Option<Hex<64>>,
}

/// Finds damage and edits that would otherwise show only as bad signatures on air. A signer has no
/// anchor to check its key against. The window and the radio are left out, and may be edited
/// in a key.
fn check(name: &KeyName, params: &[u8; 32], commitment: &Commitment, scalar: &[u8; 32]) -> Hex<8> {
    Hex(sha256(&[b"fgauth/1/key-check", params, &name.encode(), commitment, scalar]))
}

impl Issued {
    pub fn name(&self) -> KeyName {
        match self {
            Self::Key(key) => key.name,
            Self::Response(response) => response.name,
        }
    }

    pub fn issuer(&self) -> &Issuer {
        match self {
            Self::Key(key) => &key.issuer,
            Self::Response(response) => &response.issuer,
        }
    }

    pub fn defaults(&self) -> SignOptions {
        match self {
            Self::Key(key) => key.defaults,
            Self::Response(response) => response.defaults,
        }
    }

    /// The opening of a file of such keys, which [`Self::write`] continues.
    pub fn file_header(&self) -> Writer {
        let mut writer = match self {
            Self::Key(_) => {
                KEYS.writer("Cell keys. Secret: whoever reads this can sign for these cells.")
            }
            Self::Response(_) => RESPONSES
                .writer("A PKG's halves of cell keys, for `fgauth key complete`. Not secret."),
        };
        writer.text("pkg", self.issuer().fingerprint).list("plmns", &self.issuer().plmns);
        writer
    }

    pub fn write(&self, writer: &mut Writer) {
        wiping_stack::<OPERATION, _>(|| self.write_entry(writer));
    }

    fn write_entry(&self, writer: &mut Writer) {
        let (name, defaults) = (self.name(), self.defaults());
        let (params, commitment, label, scalar) = match self {
            Self::Key(key) => (
                key.secret.params_digest(),
                key.secret.commitment(),
                "secret",
                key.secret.secret_bytes(),
            ),
            Self::Response(half) => {
                (&half.params, &half.partial.commitment, "partial", half.partial.z.to_bytes())
            }
        };
        writer
            .entry("key")
            .text("cell", name.cell)
            .bare("seq", name.seq)
            .text("expiry", name.expires());
        writer.bare("key-id", name.key_id).optional("window", defaults.window.map(Span));
        if let Some(radio) = defaults.radio {
            writer.bare("pci", radio.pci()).bare("ssb-arfcn", radio.ssb_arfcn());
        }
        writer.text("params", Hex(*params)).text("commitment", Hex(*commitment));
        if let Self::Response(response) = self {
            writer.text("request", Hex(response.request));
        }
        writer.text(label, Hex(*scalar)).text("check", check(&name, params, commitment, &scalar));
        if let Self::Response(response) = self {
            writer.optional(SIGNATURE, response.signature.map(Hex));
        }
    }

    /// A file with this key alone.
    pub fn to_file(&self) -> Zeroizing<String> {
        let mut writer = self.file_header();
        self.write(&mut writer);
        writer.finish()
    }

    /// Reads a file of the format [`KEYS`] or [`RESPONSES`].
    pub fn parse(format: Format, file: &[u8]) -> Result<Vec<Self>> {
        wiping_stack::<TASK, _>(|| Self::parse_pieces(format, file))
    }

    fn parse_pieces(format: Format, file: &[u8]) -> Result<Vec<Self>> {
        // For its text, its keys, and what a signer or `key show` makes of them.
        check_memory(3 * file.len())
            .map_err(|error| error.hint("issue smaller bundles, or allow more memory"))?;
        let text = format.decode(file)?;
        let starts = text.match_indices("\n[[key]]").map(|(at, _)| at + 1);
        let mut cuts: Vec<_> = starts.step_by(PIECE).chain([text.len()]).collect();
        if cuts.len() == 1 {
            cuts.push(text.len());
        }
        let (mut keys, mut issuer) = (Vec::new(), None);
        for cut in cuts.windows(2) {
            let Bundle { pkg, plmns, key } = Bundle::piece(format, &text, cuts[0], cut[0]..cut[1])?;
            if issuer.is_none() {
                // In full, so that growing leaves no copy of a secret behind.
                keys.reserve_exact(key.len() * (cuts.len() - 1));
            }
            let issuer = issuer.get_or_insert_with(|| Arc::new(Issuer { fingerprint: pkg, plmns }));
            for stored in &key {
                let about =
                    |error: Error| error.about(format_args!("the key of cell {}", stored.cell));
                keys.push(stored.read(format, issuer).map_err(about)?);
            }
        }
        if keys.is_empty() {
            return Err(Error::input("it holds no key").hint(RECOPY));
        }
        Ok(keys)
    }
}

impl Stored {
    fn read(&self, format: Format, issuer: &Arc<Issuer>) -> Result<Issued> {
        let damaged = || Error::input("it fails its checksum").hint(RECOPY);
        let expiry = self.expiry.secs().try_into().map_err(|_| damaged())?;
        let name = KeyName { key_id: self.key_id, cell: self.cell, expiry, seq: self.seq };
        let (params, commitment, identity) = (self.params.0, self.commitment.0, name.encode());
        let intact = check(&name, &params, &commitment, &self.secret.0) == self.check;
        let scalar =
            Scalar::from_canonical(&self.secret.0).filter(|_| intact).ok_or_else(damaged)?;
        let window = self.window.map(|span| span.0);
        window.map(window_millis).transpose()?;
        let defaults =
            SignOptions { mib: None, radio: Radio::from_pair(self.pci, self.ssb_arfcn)?, window };
        let issuer = Arc::clone(issuer);
        match &self.request {
            None if format == KEYS && self.signature.is_none() => Ok(Issued::Key(CellKey {
                name,
                issuer,
                defaults,
                secret: SigningKey::new(params, identity, commitment, scalar),
            })),
            Some(request) if format == RESPONSES => {
                let partial = PartialKey { identity, commitment, z: scalar };
                Ok(Issued::Response(Response {
                    name,
                    issuer,
                    defaults,
                    params,
                    request: request.0,
                    partial,
                    signature: self.signature.as_ref().map(|signature| signature.0),
                }))
            }
            _ => Err(damaged()),
        }
    }
}

impl CellKey {
    /// Reads the keys in a key file or a bundle.
    pub fn parse_file(file: &[u8]) -> std::result::Result<Vec<Self>, Error> {
        let issued = Issued::parse(KEYS, file)?;
        Ok(issued
            .into_iter()
            .filter_map(|issued| if let Issued::Key(key) = issued { Some(key) } else { None })
            .collect())
    }
}

/// A base station's request for a key.
#[derive(Clone, Copy)]
pub struct KeyRequest {
    pub cell: CellId,
    pub point: Request,
}

impl KeyRequest {
    /// What the two ends compare, since whoever supplies the request gets the key.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of_request(self.cell, &self.point.encode())
    }

    pub fn to_file(self) -> Zeroizing<String> {
        let mut writer = REQUEST
            .writer("A request for a cell key. Not secret, but it has to reach the PKG unaltered.");
        writer.text("cell", self.cell).text("request", Hex(self.point.encode()));
        writer.finish()
    }

    pub fn parse(file: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Stored {
            cell: CellId,
            request: Hex<32>,
        }
        let stored: Stored = REQUEST.read(file)?;
        let point = Request::decode(&stored.request.0)
            .map_err(|why| Error::input(why).hint("have the base station make a new request"))?;
        Ok(Self { cell: stored.cell, point })
    }
}

/// What a base station keeps while its request is under way.
pub struct PendingKey {
    cell: CellId,
    secret: RequestSecret,
    /// Whether it is of format version 1, from when no response was signed.
    takes_unsigned: bool,
}

/// A key that is made of both halves.
pub struct Completed {
    pub key: CellKey,
    /// If not, anyone may have set its window and radio.
    pub was_signed: bool,
}

impl PendingKey {
    pub fn generate(cell: CellId) -> Self {
        Self { cell, secret: RequestSecret::generate(), takes_unsigned: false }
    }

    pub fn request(&self) -> KeyRequest {
        KeyRequest { cell: self.cell, point: self.secret.request() }
    }

    pub fn to_file(&self) -> Zeroizing<String> {
        let version = if self.takes_unsigned { 1 } else { REQUEST_SECRET.version };
        let mut writer = Format { version, ..REQUEST_SECRET }.writer(
            "A base station's half of its cell key. Secret: it never leaves the base station.",
        );
        wiping_stack::<OPERATION, _>(|| {
            writer.text("cell", self.cell).text("secret", Hex(*self.secret.to_bytes()));
        });
        writer.finish()
    }

    pub fn parse(file: &[u8]) -> Result<Self> {
        wiping_stack::<TASK, _>(|| Self::read(file))
    }

    fn read(file: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Stored {
            cell: CellId,
            secret: Hex<32>,
        }
        let stored: Stored = REQUEST_SECRET.read(file)?;
        let secret = RequestSecret::from_bytes(&stored.secret.0)
            .ok_or(Error::input("its secret is out of range").hint(RECOPY))?;
        let takes_unsigned = Format { version: 1, ..REQUEST_SECRET }.read::<Stored>(file).is_ok();
        Ok(Self { cell: stored.cell, secret, takes_unsigned })
    }

    /// Joins our half to the newest of `responses` that answers our request, and checks the key.
    pub fn complete(&self, responses: &[Issued], anchor: &Anchor) -> Result<Completed> {
        let request = self.request();
        let point = request.point.encode();
        let ours = responses.iter().filter_map(|issued| match issued {
            Issued::Response(response)
                if response.request == point && response.name.cell == self.cell =>
            {
                Some(response)
            }
            _ => None,
        });
        let response = ours.max_by_key(|response| response.name.seq).ok_or_else(|| {
            Error::refused(format!(
                "it does not answer request {} of cell {}",
                request.fingerprint(),
                self.cell
            ))
            .hint(
                "use the secret that was made with the request; if this is it, the request was \
                 swapped on its way",
            )
        })?;
        let was_signed = response.check(anchor)?;
        if !was_signed && !self.takes_unsigned {
            return Err(Error::refused(
                "it is not signed, so its window and radio may have been altered",
            )
            .hint(
                "upgrade the PKG's fgauth, and pass the response on unchanged, comments included",
            ));
        }
        let params = anchor.params_for(&response.name, &response.params)?;
        let secret = self.secret.complete(&response.partial, params).map_err(|why| {
            Error::refused(why).hint("the response is not genuine; ask for it again")
        })?;
        let key = CellKey {
            name: response.name,
            issuer: Arc::new(anchor.issuer()),
            defaults: response.defaults,
            secret,
        };
        Ok(Completed { key, was_signed })
    }
}
