//! Bytes, given in hex, as other tools print them.

/// With offsets, as srsRAN logs them.
pub fn dump(hex: &str) -> String {
    let mut text = String::new();
    for (row, bytes) in hex::decode(hex).unwrap().chunks(16).enumerate() {
        let pairs: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        text += &format!("    {:04x}: {}\n", 16 * row, pairs.join(" "));
    }
    text
}

pub fn bits(hex: &str) -> String {
    hex::decode(hex).unwrap().iter().map(|byte| format!("{byte:08b}")).collect()
}
