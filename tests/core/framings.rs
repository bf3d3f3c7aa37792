//! Framings, containers and faults that no public capture shows.

use crate::common::{Sandbox, shared};
use crate::packets::*;

impl Sandbox {
    /// Signs `capture` into `out`, and gives what the verifier says of each SIB1's MIB.
    #[track_caller]
    fn round_trip(&self, capture: &[u8]) -> Vec<String> {
        self.write("in", capture);
        self.ok("sib1 sign in -o out --pkg pkg --force --strict");
        self.ok("sib1 verify out --trust anchor.toml --json --strict").column("sib1", "mib")
    }

    pub fn inspect(&self, capture: &[u8]) -> crate::Run {
        self.pipe("sib1 inspect -", capture)
    }
}

#[test]
fn every_link_layer_is_read_and_rewritten_with_right_checksums() {
    let sandbox = Sandbox::with_pkg();
    let ethernet = |tail: &[u8]| [&[0; 12][..], tail].concat();
    let sll = [&[0, 0, 3, 4, 0, 6][..], &[0; 8], &[0x08, 0]].concat();
    let sll2 = [&[0x86, 0xdd, 0, 0, 0, 0, 0, 1, 3, 4, 0, 6][..], &[0; 8]].concat();
    let links = [
        (1, ethernet(&[0x08, 0]), false),
        (1, ethernet(&[0x88, 0xa8, 0, 1, 0x81, 0, 0, 2, 0x86, 0xdd]), true),
        (0, vec![2, 0, 0, 0], false),
        (108, vec![0, 0, 0, 24], true),
        (101, vec![], true),
        (228, vec![], false),
        (229, vec![], true),
        (113, sll, false),
        (276, sll2, true),
    ];
    let mut capture = Pcapng::new(false);
    for (index, (link, header, v6)) in (0..).zip(&links) {
        capture.interface(*link, 0, 6);
        for (rnti_type, pdu) in
            [(0, MIB.to_vec()), (4, sib1()), (4, vec![0x00, 0x80, 1, 2]), (3, vec![0x41; 9])]
        {
            let datagram = udp(9999, &mac_nr(rnti_type, &pdu));
            capture.packet(
                index,
                index,
                &[header.clone(), if *v6 { ipv6(&datagram) } else { ipv4(&datagram) }].concat(),
                "kept",
            );
        }
    }
    assert_eq!(sandbox.round_trip(&capture.bytes), ["matched"; 9]);
    let judge = "-r out --enable-heuristic mac_nr_udp -o ip.check_checksum:TRUE -o \
                 udp.check_checksum:TRUE -Y nr-rrc.lateNonCriticalExtension -T fields -e \
                 udp.checksum.status -e frame.comment -e ip.checksum.status";
    let Some(printed) = sandbox.tshark(judge) else { return };
    assert_eq!(
        printed.lines().collect::<Vec<_>>(),
        links.map(|(.., v6)| if v6 { "1\tkept\t" } else { "1\tkept\t1" })
    );
}

#[test]
fn sections_byte_orders_and_time_resolutions_come_through() {
    let sandbox = Sandbox::with_pkg();
    let packet = exported("nr-rrc.bcch.dl.sch", &sib1());
    let mut file = Vec::new();
    for big in [true, false] {
        let mut section = Pcapng::new(big);
        for (index, (resolution, ticks)) in
            (0..).zip([(12, 1_500_000_000_000), (0x8a, 1536), (1, 15)])
        {
            section.interface(252, packet.len() as u64, resolution);
            section.packet(index, ticks, &packet, "a comment");
        }
        section.block(0x1234, b"unknown!");
        file.extend(section.bytes);
    }
    assert_eq!(sandbox.round_trip(&file).len(), 6);
    assert_eq!(
        sandbox.ok("sib1 inspect out --json").column("sib1", "time"),
        ["2025-01-01T00:00:01.5Z"; 6]
    );
    let signed = sandbox.read("out");
    for (kept, count) in [(&b"a comment"[..], 6), (b"caf\xe9", 2), (b"unknown!", 2)] {
        assert_eq!(signed.windows(kept.len()).filter(|window| *window == kept).count(), count);
    }
    // The coarse clocks cannot hold this time, and are signed at the one that they do hold.
    sandbox.ok("sib1 sign in -o moved --pkg pkg --retime 2025-01-02T00:00:00.099Z");
    let times =
        sandbox.ok("sib1 verify moved --trust anchor.toml --json --skew 0").column("sib1", "time");
    assert_eq!(
        times[..3],
        ["2025-01-02T00:00:00.099Z", "2025-01-02T00:00:00.098632812Z", "2025-01-02T00:00:00Z"]
    );
    let Some(lengths) = sandbox.tshark("-r out -T fields -e frame.cap_len") else { return };
    assert_eq!(lengths, format!("{}\n", packet.len() + 111).repeat(6));
}

#[test]
fn big_endian_nanosecond_pcap_and_gzip() {
    let sandbox = Sandbox::with_pkg();
    let packet = exported("nr-rrc.bcch.dl.sch", &sib1());
    let length = packet.len() as u32;
    let file = [
        &[0xa1b2_3c4d, 0x0002_0004, 0, 0, length, 252, START, 123_456_789, length, length]
            .map(u32::to_be_bytes)
            .concat(),
        &packet[..],
    ]
    .concat();
    assert_eq!(sandbox.round_trip(&gzip(&file)).len(), 1);
    assert_eq!(sandbox.read("out")[16..20], (length + 111).to_be_bytes());
    sandbox.ok("sib1 sign in -o out.gz --pkg pkg");
    assert!(sandbox.read("out.gz").starts_with(b"\x1f\x8b"));
    assert_eq!(
        sandbox.ok("sib1 verify out.gz --trust anchor.toml --json").column("sib1", "time"),
        ["2025-01-01T00:00:00.123456789Z"]
    );
}

#[test]
fn each_gsmtap_layout_and_qcsuper_version() {
    let sandbox = Sandbox::with_pkg();
    let time_and_arfcn =
        [&[0, 0, 0, 12][..], &[0; 12], &[0, 2, 0, 4, 0, 6, 0x93, 0xde, 0xff, 0xfe]].concat();
    let gsmtap = [
        [&[3, 0, 0, 2, 5, 3, 0, 2][..], &sib1()].concat(),
        // It has 34 bytes, and says 36.
        [&[3, 0, 0, 9, 5, 3, 0, 2][..], &time_and_arfcn, &sib1()].concat(),
        [&[3, 0, 0, 2, 5, 3, 2, 7][..], &bare_sib1()].concat(),
    ];
    assert_eq!(
        sandbox.round_trip(&pcap(101, &gsmtap.map(|payload| ipv4(&udp(4729, &payload))))).len(),
        3
    );

    let log = |version: u8, [arfcn, kind, length, start]: [usize; 4]| {
        let mut log = vec![0; start];
        (log[0], log[7], log[kind], log[length]) = (version, 77, 2, sib1().len() as u8);
        log[arfcn..arfcn + 4].copy_from_slice(&431_070u32.to_le_bytes());
        ipv4(&udp(47928, &[log, sib1()].concat()))
    };
    let layouts: [(&[u8], _); 5] = [
        (&[8, 9], [9, 17, 22, 24]),
        (&[12, 14], [9, 16, 21, 23]),
        (&[17], [17, 24, 29, 31]),
        (&[19, 20, 25], [17, 24, 29, 32]),
        (&[23, 24, 26, 28], [17, 24, 29, 35]),
    ];
    let logs: Vec<_> = layouts
        .iter()
        .flat_map(|(versions, layout)| versions.iter().map(|version| log(*version, *layout)))
        .collect();
    assert_eq!(sandbox.round_trip(&pcap(101, &logs)).len(), 12);
    sandbox.ok("sib1 verify out --trust anchor.toml --require radio");
    assert_eq!(
        sandbox.ok("sib1 inspect out --json").column("cell", "radios"),
        [r#"[{"pci":77,"ssb_arfcn":431070}]"#]
    );

    let unknown = layouts.map(|(_, layout)| log(99, layout));
    assert_eq!(sandbox.round_trip(&pcap(101, &unknown)).len(), 5);
    sandbox.ok("sib1 verify out --trust anchor.toml --require radio");
    // A header that has grown, and one whose channel has moved.
    for layout in [[17, 24, 29, 36], [17, 25, 29, 35]] {
        sandbox.inspect(&pcap(101, &[log(99, layout)])).exits(3).says("log version 99");
    }
}

#[test]
fn a_user_link_type_is_recognised_by_its_content() {
    let sandbox = Sandbox::with_pkg();
    let context = mac_nr(4, &sib1());
    for link in [147, 160] {
        assert_eq!(
            sandbox
                .round_trip(&pcap(link, &[udp(1, &context), context[6..].to_vec(), sib1()]))
                .len(),
            3
        );
    }
    let lte =
        [1, 1, 4, 0x02, 0xff, 0xff, 0x04, 0, 5, 0x07, 1, 0x0a, 0, 0x0f, 0, 0x01, 0x40, 0x40, 0x04];
    for (link, packet) in [
        (147, lte.to_vec()),
        (147, [&lte[..9], &lte[15..]].concat()),
        (149, udp(1, &[b"mac-lte", &lte[..]].concat())),
    ] {
        sandbox.inspect(&pcap(link, &[packet])).exits(3).says("1 LTE MAC");
    }
    sandbox.inspect(&pcap(127, &[sib1()])).exits(3).says("link type 127");
}

#[test]
fn cut_packets_and_fragments_are_unreadable_and_never_forged() {
    let sandbox = Sandbox::with_pkg();
    for (link, packet) in [
        (101, ipv4(&udp(9999, &mac_nr(4, &sib1())))),
        (252, exported("nr-rrc.bcch.dl.sch", &sib1())),
    ] {
        sandbox.round_trip(&pcap(link, &[packet]));
        let whole = sandbox.read("out");
        let mut cut = whole.clone();
        for length in 0..whole.len() - 40 {
            cut.extend(
                [&whole[24..32], &(length as u32).to_le_bytes(), &whole[36..40 + length]].concat(),
            );
        }
        let run = sandbox
            .pipe("sib1 verify - --trust anchor.toml --json", &cut)
            .exits(1)
            .says("snap length");
        assert_eq!(
            (run.verdicts(), &run.summary()["unreadable"]),
            (vec!["valid".into()], &(whole.len() - 40).into())
        );
        sandbox.pipe("sib1 verify - --trust anchor.toml --strict", &cut).exits(1);
    }
    let mut fragment = ipv4(&udp(9999, &mac_nr(4, &sib1()[..20])));
    fragment[6] = 0x20;
    sandbox.inspect(&pcap(101, &[fragment])).exits(3).says("fragments");
}

#[test]
fn a_broken_capture_gives_its_whole_frames_and_loses_nothing() {
    let sandbox = Sandbox::with_pkg();
    let whole = broadcasts([0, 160]);
    let huge = [0, 0, 0xffff_fff0, 0xffff_fff0].map(u32::to_le_bytes).concat();
    for (tail, why) in [
        (&records(&whole)[0][..30], "cut off inside a record"),
        (&[&huge[..], b"rest"].concat(), "claims 4294967296 bytes"),
    ] {
        sandbox.write("in", [&whole, tail].concat());
        sandbox.ok("sib1 sign in -o out --pkg pkg --force").says("after frame 2").says(why);
        assert!(sandbox.read("out").ends_with(tail));
        let run = sandbox.ok("sib1 verify out --trust anchor.toml --json").says(why);
        assert_eq!((run.verdicts().len(), &run.summary()["truncated"]), (2, &true.into()));
        sandbox.run("sib1 verify out --trust anchor.toml --strict").exits(1);
    }
    sandbox.inspect(&whole[..10]).exits(2).says("within its header");
}

#[test]
fn damaged_captures_never_cause_a_panic() {
    let sandbox = Sandbox::with_pkg();
    let mut pcapng = Pcapng::new(true);
    pcapng.interface(101, 0, 9);
    pcapng.packet(0, 1, &ipv6(&udp(9999, &mac_nr(4, &sib1()))), "x");
    let shared = [
        "srsproj-2024-03-gnb_f1ap.pcap",
        "made/scat-2.1.2-gsmtapv3.pcapng",
        "made/qcsuper-2.1.4-logv26.pcap",
    ];
    let mut seeds = vec![pcapng.bytes, broadcasts([0])];
    seeds.extend(shared.iter().filter_map(|name| sandbox.fetch(name).map(|()| sandbox.read("in"))));
    let mut random = fastrand::Rng::with_seed(3);
    let names: Vec<_> = (0..600).map(|number| format!("f{number}")).collect();
    for (name, seed) in names.iter().zip(seeds.iter().cycle()) {
        let mut file = seed[..seed.len().min(900)].to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(4..file.len().min(400));
            file[at] = [0, 0xff, random.u8(..), file[at] ^ 1 << random.u8(..8)][random.usize(..4)];
        }
        sandbox.write(name, file);
    }
    for command in ["inspect", "verify --trust anchor.toml --threads 1 --annotate notes"] {
        let run = sandbox.run(&format!("sib1 {command} --json {}", names.join(" "))).exits(2);
        assert_eq!(run.records("summary").len() + run.records("error").len(), names.len());
    }
}

#[test]
fn hex_lines_bare_or_wrapped_keep_their_form() {
    let sandbox = Sandbox::with_pkg();
    let spaced: String = sib1().iter().map(|byte| format!("{byte:02X} ")).collect();
    sandbox.write(
        "in",
        format!(
            "# from an SDR\r\n0x0a0606\r\n\r\n{spaced}00 00 # padded\r\n0x{}",
            hex::encode(bare_sib1())
        ),
    );
    sandbox.ok("sib1 sign in -o out --pkg pkg --retime 2025-01-01T00:00:00Z");
    let lines: Vec<_> = sandbox.text("out").lines().map(String::from).collect();
    assert_eq!(lines[..3], ["# from an SDR", "0x0a0606", ""]);
    assert!(
        lines[3].ends_with("0000 # padded")
            && lines[4].len() == 2 * (bare_sib1().len() + 111)
            && lines[4].as_str() > "8"
    );
    let run = sandbox
        .ok("sib1 verify out --trust anchor.toml --at 2025-01-01T00:00:00.1Z --require mib --json");
    assert_eq!(
        (run.column("sib1", "frame"), run.column("sib1", "length")),
        (vec!["4".into(), "5".into()], vec![sib1().len().to_string(); 2])
    );
    // With no times of its own, hex is judged by the clock.
    assert_eq!(
        sandbox.run("sib1 verify out --trust anchor.toml --json").verdicts(),
        ["key-expired"; 2]
    );
    sandbox
        .inspect(format!("{SIB1_HEX}7g\n{SIB1_HEX}").as_bytes())
        .exits(2)
        .says("line 2: character 2")
        .prints("2 SIB1");
}

#[test]
fn an_extension_from_a_later_release_is_kept_and_signed() {
    let sandbox = Sandbox::with_pkg();
    // Each release's extension is there and empty, up to the first that is not known, and then 0xabc.
    let mut bits: String = sib1().iter().map(|byte| format!("{byte:08b}")).collect();
    bits.replace_range(12..13, "1");
    let tail =
        ["0001", "01", "000000000001", "01", "000000000000000000001", "101010111100"].concat();
    let extended = |end: usize| {
        let bits = format!("{}{tail}0000000", &bits[..end]);
        bits.as_bytes()
            .as_chunks::<8>()
            .0
            .iter()
            .map(|byte| {
                format!(
                    "{:02x}",
                    u8::from_str_radix(std::str::from_utf8(byte).unwrap(), 2).unwrap()
                )
            })
            .collect::<String>()
    };
    // The message's last byte has two padding bits, and the extension starts before them.
    sandbox.write("in", extended(bits.len() - 2));
    sandbox.ok("sib1 sign in -o out --pkg pkg --window 60s");
    let signed = sandbox.text("out");
    assert!(signed.trim().ends_with(&sandbox.text("in")[bits.len() / 4..]));
    sandbox.ok("sib1 verify out --trust anchor.toml");
    let mut changed = hex::decode(signed.trim()).unwrap();
    *changed.last_mut().unwrap() ^= 0x80;
    assert_eq!(
        sandbox
            .pipe("sib1 verify - --trust anchor.toml --json", hex::encode(changed).as_bytes())
            .verdicts(),
        ["bad-signature"]
    );
}

#[test]
fn a_file_of_the_wrong_kind_is_named() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o cell.key");
    sandbox.write("in.pcap", broadcasts([0]));
    sandbox.write("notes.txt", "Dear all,\nthe capture\nis attached.\n");
    sandbox.write("noise", [0, 1, 2, 3, 4]);
    for (command, cause) in [
        ("sib1 verify anchor.toml --trust anchor.toml", "an fgauth `anchor` file, not a capture"),
        ("sib1 inspect cell.key", "an fgauth `keys` file, not a capture"),
        ("sib1 inspect notes.txt", "not pcap, pcapng or lines of hex"),
        ("sib1 inspect noise", "not pcap, pcapng or lines of hex"),
        ("sib1 inspect pkg/ledger.sqlite", "SQLite"),
        ("sib1 inspect pkg", "directory"),
        ("sib1 verify in.pcap --trust cell.key", "of the kind `keys`, not `anchor`"),
        ("sib1 verify in.pcap --trust in.pcap", "not an fgauth `anchor` file"),
        ("sib1 verify in.pcap --trust anchor.toml --revocations anchor.toml", "not `revocations`"),
        ("sib1 sign in.pcap -o out --key anchor.toml", "not `keys`"),
        ("sib1 sign in.pcap -o out --pkg anchor.toml", "not a PKG directory"),
        ("pkg restore anchor.toml --pkg new --no-revocations", "not a backup"),
    ] {
        sandbox.run(command).exits(2).says(cause);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn joined_files_are_read_as_one_and_written_back_whole() {
    let sandbox = Sandbox::with_pkg();
    let packet = exported("nr-rrc.bcch.dl.sch", &sib1());
    let mut pcapng = Pcapng::new(true);
    pcapng.interface(252, 0, 6);
    pcapng.packet(0, 1, &packet, "kept");
    let length = packet.len() as u32;
    let big = [0xa1b2_3c4d, 0x0002_0004, 0, 0, 0, 252, START, 7, length, length];
    let big = [big.map(u32::to_be_bytes).concat(), packet].concat();
    let raw_ip = pcap(101, &[ipv4(&udp(9999, &mac_nr(4, &sib1())))]);
    let files = [broadcasts([0, 160]), raw_ip, pcap(1, &[]), pcapng.bytes, big, broadcasts([5])];
    let joined = files.concat();
    assert_eq!(sandbox.round_trip(&joined).len(), 6);
    assert_eq!(sandbox.round_trip(&files.map(|file| gzip(&file)).concat()).len(), 6);
    // A pcapng packet is padded to four bytes, and all else keeps its size.
    assert!(sandbox.read("out").len().abs_diff(joined.len() + 6 * 111) < 4);
    let run = sandbox.ok("sib1 verify out --trust anchor.toml --json --annotate notes");
    assert_eq!(run.column("sib1", "frame"), ["1", "2", "3", "4", "5", "6"]);
    assert_eq!(run.column("sib1", "time")[4], "2025-01-01T00:00:00.000000007Z");
    let Some(notes) = sandbox.tshark("-r notes -T fields -e frame.comment") else { return };
    assert_eq!(notes.matches("fgauth: valid").count(), 6);
}

#[test]
fn a_mib_of_zeros_is_none_in_qualcomms_logs_alone() {
    let sandbox = Sandbox::new();
    let barred = |port, frame: fn(u8, &[u8]) -> Vec<u8>| {
        let packets = [frame(1, &[0; 4]), frame(2, &sib1())].map(|it| ipv4(&udp(port, &it)));
        sandbox.pipe("sib1 inspect - --json", &pcap(101, &packets)).column("cell", "barred")
    };
    assert_eq!(
        (barred(47928, qcsuper), barred(4729, gsmtap)),
        (vec!["null".into()], vec!["true".into()])
    );
}

#[test]
fn f1ap_gives_the_mib_in_either_form_and_the_ssb_that_takes_no_guess() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0]));
    let signed = |mib: &str, sib1: &[u8], timing| {
        sandbox.write("f1", pcap(154, &[f1_setup(&hex::decode(mib).unwrap(), sib1, timing)]));
        sandbox.ok("sib1 sign in -o out --force --pkg pkg --mib-from f1 --strict");
        sandbox.ok("sib1 inspect out --json").records("sib1")[0]["block"].clone()
    };
    // The cell has 15 kHz. Bare and open, bare and barred, wrapped, and wrapped with its spare set.
    for (given, read) in
        [("00cc0c", "006606"), ("00cc04", "006602"), ("000606", "000606"), ("000605", "000605")]
    {
        for sib1 in [bare_sib1(), sib1()] {
            assert_eq!(signed(given, &sib1, ONE_SSB)["mib"], read);
        }
    }
    // Encoded by pycrate. 368410 and 368650 are on the synchronisation raster, and 368500 is not.
    for (timing, listed, arfcn) in [
        (ONE_SSB, "368500", Some(368_500)),
        ("1050b3ee811e2167dd023c", "368500 twice", Some(368_500)),
        ("1050b3ee811e2167c6823c", "368500, 368410", Some(368_410)),
        ("10442cf8d04780", "no frequency, 368410", Some(368_410)),
        ("1078b401411e0a00b0081ec00046167c6823c0103d800040", "PCI 2's, ours", Some(368_410)),
        ("1858b401411e0a00b6167c6823c0103d800044", "368650 to camp on, 368410", Some(368_650)),
        ("1850b401411e2167c6823c20", "368650 not to camp on, 368410", None),
        ("1050b401411e2167c6823c", "368650, 368410", None),
    ] {
        let block = signed("00cc0c", &bare_sib1(), timing);
        assert_eq!(
            (block["ssb_arfcn"].as_u64(), &block["mib"]),
            (arfcn, &"006606".into()),
            "{listed}"
        );
    }
}

#[test]
fn f1ap_that_sctp_split_is_put_together() {
    let sandbox = Sandbox::new();
    let setup = f1_setup(&MIB, &bare_sib1(), ONE_SSB);
    let (head, tail) = setup.split_at(60);
    let [head, tail, other] =
        [(2, 1, head), (1, 2, tail), (1, 2, head)].map(|chunk| sctp_chunks(62, &[chunk]));
    for (packets, sib1, unreadable) in [
        (vec![tail.clone(), head.clone(), tail.clone()], 1, 0),
        (vec![head.clone()], 0, 1),
        // Other bytes under the same number are no retransmission.
        (vec![head, tail, other], 1, 1),
        (vec![sctp_chunks(62, &[(3, 1, &setup[..60]), (3, 2, &setup)])], 1, 1),
        (vec![sctp(0, &setup, 1)], 1, 0),
    ] {
        let summary = sandbox.pipe("sib1 inspect - --json", &pcap(101, &packets)).summary();
        assert_eq!([&summary["sib1"], &summary["unreadable"]], [sib1, unreadable]);
    }
}

#[test]
fn a_hex_line_is_a_sib1_in_either_form_and_other_information_in_neither() {
    let sandbox = Sandbox::new();
    let tables =
        ["real", "generated"].map(|name| shared::table(&format!("vectors/sib1-{name}.tsv")));
    let [Some(real), Some(generated)] = tables else { return };
    let (mut lines, mut cells) = (String::new(), Vec::new());
    for row in real.iter().chain(&generated) {
        let stripped = hex::encode(bare(&hex::decode(&row["hex"]).unwrap()));
        for line in [&row["hex"], &stripped].into_iter().chain(row.get("as_found")) {
            lines += &format!("{line}\n");
            cells.push(format!("0x{}", row["entries"].split([';', '/']).nth(2).unwrap()));
        }
    }
    assert_eq!(
        sandbox.pipe("sib1 inspect - --json", lines.as_bytes()).column("sib1", "cell"),
        cells
    );

    // Encoded by pycrate. Each also decodes as a bare SIB1, with bytes left over.
    let other = "000800800150df21068a3b60\n\
                 00080089449d37b0c37ad53f0281";
    sandbox.inspect(other.as_bytes()).exits(3).says("it holds 2 other system information");
}
