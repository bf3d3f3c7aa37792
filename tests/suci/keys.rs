//! Key files: those that we write, those that OpenSSL writes, and the key ring.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn openssl_reads_our_keys_and_derives_the_same_public_half() {
    for scheme in ["a", "b"] {
        let sandbox = with_keys(&[("hn", scheme)]);
        let Some(derived) = openssl(&sandbox, "pkey -in hn.pem -pubout") else { return };
        assert_eq!(derived, sandbox.read("hn.pub"));
        assert_eq!(openssl(&sandbox, "pkey -pubin -in hn.pub").unwrap(), derived);
        assert_eq!(openssl(&sandbox, "pkey -in hn.pem -check -noout").unwrap(), b"Key is valid\n");
    }
}

#[test]
fn keys_from_openssl_are_read_in_each_of_its_layouts() {
    let sandbox = Sandbox::new();
    let Some(_) = openssl(&sandbox, "ecparam -name prime256v1 -genkey -out b.pem") else { return };
    openssl(&sandbox, "genpkey -algorithm X25519 -out a.pem");
    for (name, layouts) in [
        ("a", &["pkey", "pkey -outform DER", "pkey -text"][..]),
        (
            "b",
            &[
                "pkey",
                "ec -outform DER",
                "ec -conv_form compressed",
                "ec -no_public",
                "ec -param_enc explicit",
                "pkcs8 -topk8 -nocrypt -outform DER",
            ],
        ),
    ] {
        openssl(&sandbox, &format!("pkey -in {name}.pem -pubout -outform DER -out public.der"));
        let suci = conceal(&sandbox, "--key public.der");
        for layout in layouts {
            openssl(&sandbox, &format!("{layout} -in {name}.pem -out key"));
            sandbox.ok(&format!("suci deconceal {suci} --key key --key 2={name}.pem")).prints(IMSI);
        }
    }
    openssl(&sandbox, "ec -in b.pem -pubout -conv_form compressed -out short.pub");
    sandbox.ok("suci inspect b.pem short.pub").prints("match, as Profile B");
    for (command, why) in [
        ("genpkey -algorithm ED25519", "Ed25519"),
        ("ecparam -name secp256k1 -genkey", "secp256k1"),
        ("pkey -in a.pem -aes128 -passout pass:test", "encrypted"),
    ] {
        openssl(&sandbox, &format!("{command} -out wrong.pem"));
        sandbox.run("suci inspect wrong.pem").exits(2).says(why);
    }
}

#[test]
fn keygen_loses_no_key() {
    let sandbox = with_keys(&[("hn", "a")]);
    let before = sandbox.read("hn.pem");
    assert_eq!(sandbox.path("hn.pem").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.run("suci keygen --scheme a -o hn.pem").exits(2).says("--force");
    sandbox
        .run("suci keygen --scheme a -o hn.pem --public ./hn.pem --force")
        .exits(2)
        .says("both name");
    sandbox.run("suci keygen --scheme a -o new.pem --public hn.pub").exits(2);
    assert!(!sandbox.path("new.pem").exists());
    assert_eq!(sandbox.read("hn.pem"), before);
}

#[test]
fn the_config_names_keys_relative_to_itself() {
    let sandbox = with_keys(&[("a", "a"), ("b", "b")]);
    sandbox.write("etc/a.pem", sandbox.read("b.pem"));
    sandbox.write("etc/ring.toml", "[suci.keys]\n1 = '../a.pem'\n20 = 'a.pem'\n");
    sandbox.write("etc/flags.toml", "[suci.deconceal]\nkey = ['20=a.pem']\n");
    let suci = conceal(&sandbox, "--key-id 20 --config etc/ring.toml");
    assert!(suci.starts_with("suci-0-001-01-0-2-20-"));
    for config in ["ring", "flags"] {
        let command = format!("suci deconceal {suci} --config etc/{config}.toml");
        sandbox.ok(&command).prints(IMSI);
        // The flag replaces the config's keys, and is relative to the working directory.
        sandbox.run(&format!("{command} --key 20=a.pem")).exits(1).says("is for Profile A");
    }
    sandbox
        .ok("suci export --for oai --config etc/ring.toml")
        .prints("key_id: 1\n")
        .prints("key_id: 20\n");
    sandbox.write("bad.toml", "[suci.keys]\n1 = 'a.pem'\n256 = 'b.pem'\n");
    sandbox.run("config show --config bad.toml").exits(2).says("line 3").says("0 to 255");
}

#[test]
fn a_bare_key_is_neither_guessed_at_nor_shown() {
    // These bytes are valid as a public key and as either private one.
    let sandbox = with_keys(&[("hn", "a")]);
    let secret = public(&sandbox, "hn.pub");
    sandbox.write("bare.hex", &secret);
    let runs = [
        sandbox.run("suci export --key bare.hex --for pysim").exits(2).says("a-public:bare.hex"),
        sandbox.ok("suci export --key a-private:bare.hex --for ueransim"),
        sandbox.ok("suci inspect bare.hex").prints("b-private").prints("a-public"),
        sandbox.ok("suci inspect bare.hex --json"),
        sandbox
            .run(&format!("suci deconceal suci-0-001-01-0-0-0-1 --key 1={secret}"))
            .exits(2)
            .says("in a file"),
        sandbox
            .run(&format!("suci deconceal suci-0-001-01-0-0-0-1 --key {}", &secret[1..]))
            .exits(2),
        sandbox.run(&format!("suci inspect {} --json", &secret[1..])).exits(2),
    ];
    for run in runs {
        assert!(!(run.stdout + &run.stderr).contains(&secret[..16]));
    }
}

/// The files in `samples/` never change.
#[test]
fn version_1_keys_and_sucis_open() {
    let sandbox = Sandbox::new();
    for scheme in SCHEMES {
        for kind in ["pem", "pub", "suci"] {
            let path = format!("{}/tests/suci/samples/{scheme}.{kind}", env!("CARGO_MANIFEST_DIR"));
            sandbox.write(kind, std::fs::read(path).unwrap());
        }
        sandbox.pipe("suci deconceal - --key pem", &sandbox.read("suci")).exits(0).prints(IMSI);
        sandbox.ok("suci inspect pem pub");
    }
}

#[test]
fn a_bare_public_key_is_not_offered_as_a_private_one() {
    let sandbox = with_keys(&[("hn", "a")]);
    sandbox.write("bare", public(&sandbox, "hn.pub"));
    for peer in ["ueransim", "free5gc"] {
        let run = sandbox.run(&format!("suci export --key bare --for {peer}"));
        run.exits(2).says("as in a-public:bare");
    }
    sandbox.ok("suci conceal 001-01-0123456789 --key bare").says("taken for a public key");
    sandbox.ok("suci export --key hn.pub --for usim -o card");
    sandbox.ok("suci inspect 1=hn.pem card");
}

#[test]
fn a_key_that_is_pasted_into_the_ring_is_not_shown() {
    let (sandbox, key) = (Sandbox::new(), "c5".repeat(32));
    sandbox.write("c.toml", format!("[suci.keys]\n1 = '{key}'"));
    for command in ["config show", "suci export --for oai"] {
        let run = sandbox.run(&format!("{command} --config ./c.toml")).exits(2).says("key 1 of");
        assert!(!(run.stdout + &run.stderr).contains("c5c5"));
    }
}
