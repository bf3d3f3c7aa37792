//! The table of SIM keys, and that no key leaves unasked.

use super::*;

const K: &str = "000102030405060708090a0b0c0d0e0f";
const OPC: &str = "101112131415161718191a1b1c1d1e1f";

#[test]
fn a_table_is_read_as_people_write_it() {
    let sandbox = with_lab();
    for table in [
        format!(
            "\u{feff}Our SIMs\r\n\r\nName;IMSI;Ki;OPc\r\n\"a;b\";'001010000000001;0x{K};{}\r\n",
            OPC.to_uppercase()
        ),
        format!(
            "# lab\nsupi\tk\top\topc\n# imsi-001010000000002\t\t\t\n001-01-0000000001\t{K}\t\t{OPC}"
        ),
        format!("supi,k,opc\nimsi-001010000000002,{OPC},{K}\n,{OPC},{K}\n,{K},{OPC}\n"),
    ] {
        sandbox.write("sims.csv", &table);
        has(
            &only_ue(&audit(&sandbox, "n2.pcap --sims sims.csv")),
            json!({"nas_macs": macs(6, 0, 0)}),
        );
    }
    sandbox.write("sims.csv", format!("supi,k,opc\nimsi-001010000000002,{K},{OPC}"));
    has(&only_ue(&audit(&sandbox, "n2.pcap --sims sims.csv").exits(3)), json!({"sim": "no-row"}));
}

#[test]
fn op_serves_as_well_as_opc_and_is_known_in_the_wrong_column() {
    // free5GC's stock SIM.
    let (k, op) = ("5122250214c33e723a5dd523fc145fc0", "c9e8763286b5b9ffbdf56e1297d0887b");
    let Some(sandbox) = with_captures(&format!("k,op\n{k},{op}"), &["ngap-free5gc-sll.pcapng"])
    else {
        return;
    };
    has(
        &only_ue(&audit(&sandbox, "ngap-free5gc-sll.pcapng --sims sims.csv")),
        json!({"sim": "fits"}),
    );
    sandbox.write("sims.csv", format!("k,opc\n{k},{op}"));
    has(
        &only_ue(&audit(&sandbox, "ngap-free5gc-sll.pcapng --sims sims.csv")),
        json!({"sim": "op-as-opc"}),
    );
}

#[test]
fn a_bad_table_is_refused_by_line_and_never_quoted() {
    let sandbox = with_lab();
    for (table, complaint) in [
        (format!("{K},{OPC}"), "no header"),
        ("supi,k,opc\n".into(), "lists no SIM"),
        (format!("k,opc\n\n{K}0,{OPC}"), "line 3: column `k`"),
        (format!("k,opc\n{K},"), "neither `opc` nor `op`"),
        (format!("k,opc,op\n{K},{OPC},{OPC}"), "not the one that its `k` and `op` give"),
        (format!("k,ki,opc\n{K},{K},{OPC}"), "two columns for `k`"),
        (format!("supi,k,opc\n{K},{K},{OPC}"), "line 2: column `supi`"),
        (format!("supi,k,opc\n1010000000001,{K},{OPC}"), "dropped leading zeros"),
        (format!("supi,k,opc\n1.01E+12,{K},{OPC}"), "spreadsheet"),
        (format!("k,opc,note\n{K},{OPC},\"open\n{K},{OPC},b"), "quote"),
    ] {
        sandbox.write("sims.csv", table);
        let run =
            audit(&sandbox, "n2.pcap --sims sims.csv").exits(2).says("sims.csv").says(complaint);
        assert!(!(run.stdout + &run.stderr).contains(&K[4..20]));
    }
}

#[test]
fn no_output_shows_a_key_unless_asked() {
    let sandbox = with_lab();
    let command = "attach audit n2.pcap mac.pcap --sims sims.csv";
    let ue = only_ue(&sandbox.ok(&format!("{command} --json --show-keys")));
    let [k_amf, k_gnb] = ["k_amf", "k_gnb"].map(|name| ue[name].as_str().unwrap());
    assert!(hex::encode(sandbox.read("n2.pcap")).contains(k_gnb));
    sandbox
        .ok(&format!("{command} --show-keys --report report --deciphered clear"))
        .prints(k_amf)
        .prints(k_gnb);
    let mut outputs = vec![sandbox.text("report"), hex::encode(sandbox.read("clear"))];
    for flag in ["", "--json"] {
        let run = sandbox.ok(&format!("{command} {flag}"));
        outputs.extend([run.stdout, run.stderr]);
    }
    for key in [K, OPC, k_amf, k_gnb] {
        assert!(outputs.iter().all(|output| !output.contains(key)));
    }
}
