use super::*;

/// Twenty bytes, whose text holds a `#`, a quote and what could pass for hex.
const HEX: &str = "74810170234022020000300e0000033661622063";

/// Each message of `text` in hex, or its fault, after the number of its first line.
fn messages(text: &str) -> Vec<String> {
    let (mut source, mut found) = (Source::stored(io::Cursor::new(text.to_owned())), Vec::new());
    while let Next::Item(line) = next(&mut source).unwrap() {
        let mut bytes = Vec::new();
        match message(line.raw, &mut bytes) {
            Ok(_) if bytes.is_empty() => {}
            Ok(_) => found.push(format!("{} {}", line.number, hex::encode(bytes))),
            Err(why) => found.push(format!("{} {why}", line.number)),
        }
    }
    found
}

#[test]
fn every_shape_reads_the_same_in_any_case_and_with_any_line_ending() {
    let (row, last) = ("74 81 01 70 23 40 22 02 00 00 30 0e 00 00 03 36", "61 62 20 63");
    let (words, text) = ("7481 0170 2340 2202 0000 300e 0000 0336", "t..p#@\"...0....6");
    let (left, right) = row.split_at(23);
    for pasted in [
        format!("    0000: {row}\n    0010: {last}"),
        format!("00000000: {words}  {text}\n00000010: 6162 2063                    ab c"),
        format!("\t0x0000:  {words}  {text}\n\t0x0010:  6162 2063      ab.c"),
        format!("0000   {row}   {text}\n0010   {last}          ab c"),
        format!("00000000  {left} {right}  |{text}|\n00000010  {last}    |ab c|\n00000014"),
        format!("000000 {row}\n000010 {last}\n000014"),
        format!("\"0000: {row}\";;\n0010: {last} # the end"),
        format!("NR RRC OTA Packet: Body: {HEX}"),
        format!("2026-01-01 12:00:01,123 scat.qualcommparser (parse) WARNING: Body: {row} {last}"),
        format!("2026-01-01T12:00:01.5+01:00 [RRC] [D] {HEX}"),
        format!("12:00:01 {HEX}"),
        format!("[12:00:01.250] {row} {last}"),
        format!("07/20 10:41:04.970: {HEX}"),
        format!("1767225600 {HEX}"),
        format!("0.000125\t{HEX}"),
        format!("\"1767225600.25\";\"{HEX}\""),
        format!("data = 0x{HEX}"),
        format!("SIB1:{HEX}"),
        format!("  \"pdu\": \"{HEX}\","),
        format!("key: '{HEX}' # a remark"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            for pasted in [pasted.to_lowercase(), pasted.to_uppercase()] {
                let pasted = pasted.replace('\n', ending);
                assert_eq!(hex::encode(bytes(&pasted).expect(&pasted)), HEX, "{pasted}");
                let second = 1 + pasted.split(ending).count();
                assert_eq!(
                    messages(&[&*pasted, &pasted, "0a0606"].join(ending)),
                    [
                        format!("1 {HEX}"),
                        format!("{second} {HEX}"),
                        format!("{} 0a0606", 2 * second - 1)
                    ],
                    "{pasted}"
                );
            }
        }
    }
}

#[test]
fn bare_hex_that_resembles_another_shape_stays_whole() {
    for bare in [
        "0000",
        "0003 22 08",
        "800010 45 00 00",
        "8000  ab cd",
        "00:03:22",
        "00:03:22 08:10:11",
        "12:00:01:02 03",
        "12:00:01: 02:03:04",
        "0000:abcd",
        "0000: 0000: 0000",
        "00000000 00000001",
        "1767225600 1767225600",
        "0101010101010101010101010101010101010101",
        "12:34:56:\n    78:90",
    ] {
        assert_eq!(bytes(bare), fgauth_core::hex::parse_hex(bare), "{bare}");
    }
}

#[test]
fn what_could_be_read_wrongly_is_refused_with_its_cause() {
    let row = "00 ".repeat(16);
    for (text, cause) in [
        (format!("0010: {row}"), "offset 0x10, where 0x0 is due"),
        (format!("0000: {row}\n0020: {row}"), "row 2 of the hex dump has offset 0x20"),
        (format!("0000000 {row}\n0000020 {row}"), "where 0x10 is due"),
        (format!("000000 {row}\n*\n000030 01"), "left out"),
        (format!("0000: {row}\n0010: 61 6g"), "row 2 of the hex dump is not bytes"),
        ("0000: 61 62   xy".into(), "with or without their text"),
        (format!("first: {HEX} second: {HEX}"), "not a hex digit"),
        (format!("12:00:01 17 {HEX}"), "more than one column"),
        (format!("body: 17 {HEX}"), "not a hex digit"),
        ("NR-ARFCN: 632628".into(), "not a hex digit"),
        ("74:8l:01:70:23:40:22:02:00:00:30".into(), "character 5"),
        ("12:00:01 cell found".into(), "starts with a time"),
        ("0111010010000001011".into(), "string of bits"),
        ("dIEBcCNAIgIAADAOAAADNmFiIGM=".into(), "base64"),
        ("priv:".into(), "openssl"),
        ("00".repeat(MAX_LINE), "longer than 1 MiB"),
    ] {
        let found = messages(&format!("{text}\nabcd"));
        assert!(found.len() == 2 && found[0].contains(cause), "{cause}: {found:?}");
        assert!(found[1].ends_with(" abcd"));
    }
    assert_eq!(messages("Body: 0a0606"), ["1 0a0606"]);
}

#[test]
fn a_dump_that_arrives_in_pieces_is_one_message() {
    use io::Read;
    let pieces = [&b"\n0000: 01 02\r"[..], b"\n", b"0002: 03\r", b"\nff\n"];
    let [a, b, c, d] = pieces;
    let mut source = Source::live(a.chain(b).chain(c).chain(d), || false);
    let mut found = Vec::new();
    loop {
        match next(&mut source).unwrap() {
            Next::Item(line) => {
                found.push((line.number, bytes(str::from_utf8(line.raw).unwrap()).unwrap()))
            }
            Next::Pause => {}
            Next::End => break,
        }
    }
    assert_eq!(found, [(1, vec![]), (2, vec![1, 2, 3]), (4, vec![0xff])]);
}
