//! The JSON Schema of each kind of file.

use serde_json::{Map, Value, json};

use super::field::{Field, Role, Type, U32};
use super::{FORMAT, Kind, VERSION, with};

/// The fields at the top of a file, but for its notes and cases.
pub(super) const HEAD: &[Field] = &[
    Field("format", Role::Input, Type::OneOf(&[FORMAT]), "Marks a file of test vectors."),
    Field("version", Role::Input, Type::Number(VERSION), "The version of the format."),
    Field("algorithm", Role::Input, Type::Text, "The operation under test."),
    Field("schema", Role::Remark, Type::Text, "The path from this file to its schema."),
    Field("title", Role::Remark, Type::Text, "What the file tests."),
    Field("source", Role::Remark, Type::Text, "Who published the answers."),
    Field("seed", Role::Remark, Type::Hex, "What `fgauth vectors generate` made it from."),
    Field("numberOfTests", Role::Optional, U32, "How many cases the file holds."),
];

fn of_type(of: Type) -> Value {
    let matching = |pattern: &str| json!({"type": "string", "pattern": pattern});
    match of {
        Type::Hex => matching("^([0-9a-fA-F]{2})*$"),
        Type::Bytes(count) => matching(&format!("^[0-9a-fA-F]{{{}}}$", 2 * count)),
        Type::Number(most) => json!({"type": "integer", "minimum": 0, "maximum": most}),
        Type::Boolean => json!({"type": "boolean"}),
        Type::Text | Type::Identity => json!({"type": "string"}),
        Type::Time => json!({"type": "string", "format": "date-time"}),
        Type::OneOf(names) => json!({"enum": names}),
        Type::List(of) => list(of_type(*of)),
        Type::Object(fields) => object(fields, json!({}), &[]),
    }
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn names(fields: &[Field], chosen: impl Fn(Role) -> bool) -> Vec<&'static str> {
    fields.iter().filter(|field| chosen(field.1)).map(|field| field.0).collect()
}

/// An object with `fields` and `more` properties, of which `needed` are required too.
fn object(fields: &[Field], more: Value, needed: &[&'static str]) -> Value {
    let property = |&Field(name, role, of, about): &Field| {
        let about = if role.is_output() { format!("Output. {about}") } else { about.into() };
        (name.to_owned(), with(&json!({"description": about}), of_type(of)))
    };
    let properties: Map<_, _> = fields.iter().map(property).collect();
    let required = [&names(fields, Role::is_required), needed].concat();
    json!({
        "type": "object",
        "properties": with(&properties.into(), more),
        "required": required,
        "additionalProperties": false,
    })
}

pub(super) fn schema(kind: &Kind) -> Value {
    let (case_fields, group_fields) = (kind.case_fields(), kind.group_fields());
    let answers = json!({
        "if": {"properties": {"result": {"const": "invalid"}}},
        "else": {"required": names(&case_fields, |role| role == Role::Answer)},
    });
    let tests = list(json!({"$ref": "#/$defs/test"}));
    let body = json!({
        "version": {"const": VERSION},
        "algorithm": {"const": kind.name},
        "notes": {"type": "object", "additionalProperties": {"type": "string"}},
        "testGroups": list(object(&group_fields, json!({"tests": tests}), &["tests"])),
        // Cases that share nothing need no group.
        "tests": names(&group_fields, Role::is_required).is_empty().then_some(&tests),
    });
    let head = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": format!("fgauth test vectors: {}", kind.name),
        "description": kind.about,
    });
    let tail = json!({
        "oneOf": [{"required": ["testGroups"]}, {"required": ["tests"]}],
        "$defs": {"test": with(&object(&case_fields, json!({}), &["result"]), answers)},
    });
    with(&with(&head, object(HEAD, body, &[])), tail)
}
