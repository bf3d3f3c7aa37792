//! Makes the whole set from a seed.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::secret::MacKey;
use serde_json::{Map, Value, json};

use super::values::Values;
use super::{FORMAT, KINDS, Kind, Runner, SCHEMA_SUFFIX, VERSION, invalid, schema, with};

#[derive(Default)]
pub(crate) struct Set {
    /// Each with its path in the set's directory.
    pub files: Vec<(String, Vec<u8>)>,
    pub cases: usize,
}

/// Every file of the set. The same seed gives the same bytes.
pub(crate) fn generate(seed: &[u8]) -> Result<Set> {
    let pretty = |value: Value| format!("{value:#}\n").into_bytes();
    let mut set = Set::default();
    for kind in KINDS {
        let mut builder = Builder::new(kind, seed);
        (kind.make)(&mut builder).map_err(|error| {
            Error::input(error.message).about(kind.name).hint("try another --seed")
        })?;
        let schema_path = format!("schemas/{}{SCHEMA_SUFFIX}", kind.name);
        let groups = builder.groups.into_iter();
        let groups = groups.map(|(shared, tests)| with(&shared, json!({"tests": tests})));
        let file = json!({
            "format": FORMAT,
            "version": VERSION,
            "algorithm": kind.name,
            "schema": schema_path,
            "title": kind.about,
            "seed": hex::encode(seed),
            "numberOfTests": builder.cases,
            "notes": builder.notes,
            "testGroups": groups.collect::<Vec<_>>(),
        });
        set.files.push((format!("{}.json", kind.name), pretty(file)));
        set.files.push((schema_path, pretty(schema::schema(kind))));
        set.files.extend(builder.files);
        set.cases += builder.cases;
    }
    Ok(set)
}

/// Collects the cases of one file.
pub(super) struct Builder {
    kind: &'static Kind,
    prf: MacKey,
    notes: Map<String, Value>,
    flag: &'static str,
    groups: Vec<(Value, Vec<Value>)>,
    /// Serves the last group.
    runner: Option<Runner>,
    cases: usize,
    files: Vec<(String, Vec<u8>)>,
}

impl Builder {
    fn new(kind: &'static Kind, seed: &[u8]) -> Self {
        Self {
            kind,
            prf: MacKey::sha256(seed),
            notes: Map::new(),
            flag: "",
            groups: Vec::new(),
            runner: None,
            cases: 0,
            files: Vec::new(),
        }
    }

    /// Bytes that depend on the seed, the file, the next case's number and `label`.
    pub fn bytes(&self, label: &str, length: usize) -> Vec<u8> {
        let place = format!("{}/{}/{label}/", self.kind.name, self.cases);
        let block = |number: u32| *self.prf.tag::<32>(&[place.as_bytes(), &number.to_be_bytes()]);
        (0..).flat_map(block).take(length).collect()
    }

    pub fn array<const N: usize>(&self, label: &str) -> [u8; N] {
        self.bytes(label, N).try_into().expect("it has the length that was asked for")
    }

    pub fn hex(&self, label: &str, length: usize) -> String {
        hex::encode(self.bytes(label, length))
    }

    /// Starts a group.
    pub fn group(&mut self, comment: &str, shared: Value) -> Result<()> {
        self.runner = Some((self.kind.open)(Values(&shared), Path::new(""))?);
        self.groups.push((with(&json!({"comment": comment}), shared), Vec::new()));
        Ok(())
    }

    /// Gives the cases that follow this flag.
    pub fn flag(&mut self, name: &'static str, note: &str) {
        self.notes.insert(name.into(), note.into());
        self.flag = name;
    }

    /// Adds a file that cases refer to, and gives its path.
    pub fn attach(&mut self, path: String, content: impl Into<Vec<u8>>) -> String {
        self.files.push((path.clone(), content.into()));
        path
    }

    /// Adds a case that has to succeed, with the outputs that fgauth computes for it.
    pub fn computed(&mut self, comment: &str, inputs: Value) -> Result<()> {
        let run = self.runner.as_ref().expect("a group was started");
        let outputs = run(Values(&inputs)).map_err(|error| error.about(comment))?;
        super::ensure(outputs["result"] != "invalid", &format!("`{comment}` succeeds"))?;
        self.add(comment, with(&inputs, outputs));
        Ok(())
    }

    /// Adds a case that is valid by the way it was made. Nothing is run.
    pub fn valid(&mut self, comment: &str, case: Value) {
        self.add(comment, with(&case, json!({"result": "valid"})));
    }

    /// Adds a case that is invalid by the way it was made. Nothing is run.
    pub fn invalid(&mut self, reason: &str, comment: &str, case: Value) {
        self.add(comment, with(&case, invalid(reason)));
    }

    /// Adds a case that states its own result.
    pub fn add(&mut self, comment: &str, case: Value) {
        self.cases += 1;
        let head = json!({"tcId": self.cases, "comment": comment, "flags": [self.flag]});
        let mut case = with(&head, case);
        let fields = self.kind.case_fields();
        if let Value::Object(object) = &mut case {
            let mut entries: Vec<_> = std::mem::take(object).into_iter().collect();
            entries.sort_by_key(|(name, _)| fields.iter().position(|field| field.0 == name));
            object.extend(entries);
        }
        self.groups.last_mut().expect("a group was started").1.push(case);
    }
}
