//! Lists on stdin.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;

#[test]
fn answers_keep_their_order_on_any_number_of_threads() {
    let sandbox = with_keys(&[("hn", "a")]);
    let supis: String = (0..700).map(|n| format!("imsi-00101{n:010}\n")).collect();
    let sucis = sandbox.pipe("suci conceal - --mnc-len 2 --key hn.pub", supis.as_bytes()).exits(0);
    for threads in [1, 5] {
        let run = sandbox
            .pipe(&format!("suci deconceal - --key hn.pem --threads {threads}"), &sucis.bytes);
        assert_eq!(run.exits(0).stdout, supis);
    }
}

#[test]
fn a_bad_line_keeps_its_place_and_the_rest_go_on() {
    let sandbox = with_keys(&[("hn", "a"), ("other", "a")]);
    let [good, foreign] = ["hn", "other"].map(|key| conceal(&sandbox, &format!("--key {key}.pub")));
    let open = "suci deconceal - --key hn.pem";
    let unopened = format!("{good}\n{foreign}\n\n{good}\n");
    let run =
        sandbox.pipe(open, unopened.as_bytes()).exits(1).says("line 2: the SUCI does not open");
    assert_eq!(run.stdout, format!("{IMSI}\n\n\n{IMSI}\n"));

    let unreadable = [unopened.as_bytes(), b"\xff\nnonsense\n", good.as_bytes()].concat();
    let run = sandbox.pipe(open, &unreadable).exits(2).says("line 5: ").says("line 6: cannot read");
    assert_eq!(run.stdout, format!("{IMSI}\n\n\n{IMSI}\n\n\n{IMSI}\n"));
    let run = sandbox.pipe(&format!("{open} --json"), &unreadable).exits(2);
    let records: Vec<Value> =
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<_> = records.iter().map(|record| text(record, "type")).collect();
    assert_eq!(kinds, ["suci", "error", "blank", "suci", "error", "error", "suci"]);
    assert!(records.iter().zip(1..).all(|(record, line)| record["line"] == line));

    sandbox.write("list.txt", &good);
    for command in ["deconceal", "inspect"] {
        sandbox.run(&format!("suci {command} list.txt")).exits(2).says("`- < list.txt`");
    }
    sandbox.pipe(open, b"\n# none\n").exits(3).says("no SUCI");
}

#[test]
fn a_live_stream_is_answered_line_by_line() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("suci deconceal - --threads 3");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, answers) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    for n in 0..3 {
        writeln!(stdin, "suci-0-001-01-0-0-0-000000000{n}").unwrap();
        let answer = answers.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        assert_eq!(answer, format!("imsi-00101000000000{n}"));
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn what_a_spreadsheet_wraps_is_read_and_what_it_damages_is_not() {
    let (sandbox, command) = (Sandbox::new(), "suci conceal - --null --mnc-len 2");
    let wrapped = "\u{feff}IMSI\r\n\"001010123456789\";;\r\n'001010123456789\r\n=\"\
                   001010123456789\"\r\n001010123456789\u{a0}\r\n";
    let run = sandbox.pipe(command, wrapped.as_bytes()).exits(0);
    assert_eq!(run.stdout, "\n".to_owned() + &"suci-0-001-01-0-0-0-0123456789\n".repeat(4));
    for damaged in [
        "1010123456789",
        "imsi-1010123456789",
        "2.74E+14",
        "2,74012E+14",
        "274012001002086.0",
        "274,012,001,002,086",
    ] {
        assert_eq!(
            sandbox.pipe(command, damaged.as_bytes()).exits(2).says("spreadsheet").stdout,
            "\n"
        );
    }
}

#[test]
fn a_second_column_does_not_become_part_of_the_first() {
    let list = b"0100f110f0ff00004778,12\n0100f110f0ff00004778\t12\n\
        0x01,0x00,0xf1,0x10,0xf0,0xff,0x00,0x00,0x47\n";
    let run = Sandbox::new().pipe("suci deconceal -", list).exits(2);
    assert_eq!(run.stderr.matches("more than one column").count(), 2);
    assert_eq!(run.stdout, "\n\nimsi-0010174\n");
}
