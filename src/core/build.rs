//! Compiles FourQlib from the C sources that the `fourq` crate ships.
//!
//! That crate's own build script needs libclang and fixes AVX2 at build time, so it is never run.
//! The library is compiled once for each instruction set, under its own symbol prefix, and
//! `fourq/ffi.rs` chooses between them at run time.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Every external symbol of the files that we compile.
const SYMBOLS: &str = "FourQ_get_error_message Montgomery_inversion_mod_order \
    Montgomery_multiply_mod_order R1_to_R2 R1_to_R3 R2_to_R4 add_mod_order clear_words \
    cofactor_clearing conversion_to_odd decode decompose ecc_mul ecc_mul_double ecc_mul_fixed \
    ecc_phi ecc_point_validate ecc_precomp ecc_precomp_double ecc_psi eccadd eccadd_core eccdouble \
    eccmadd_ni eccnorm eccset encode fp2add1271 fp2copy1271 fp2div1271 fp2inv1271 fp2mul1271 \
    fp2neg1271 fp2sqr1271 fp2sub1271 fp2zero1271 fpadd1271 fpcopy1271 fpdiv1271 fpexp1251 \
    fpinv1271 fpmul1271 fpneg1271 fpsqr1271 fpsub1271 fpzero1271 from_Montgomery is_zero_ct \
    mLSB_set_recode mod1271 modulo_order point_setup recode subtract subtract_mod_order \
    table_lookup_1x8 table_lookup_fixed_base to_Montgomery wNAF_recode mask63 prime1271 \
    prime1271_0 prime1271_1 fp2mul1271_a fp2sqr1271_a fp2addsub1271_a table_lookup_1x8_a \
    ONEx8 TWOx8 PRIME1271";

/// The directory of the headers that [`hide_masks`] writes, which are found before FourQlib's own.
const GUARDED: &str = "guarded";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=FOURQLIB_DIR");
    let include = include_dir();
    let source = include.join("fourq");
    hide_masks(&source);
    let arch = env::var("CARGO_CFG_TARGET_ARCH").expect("cargo sets the target");
    let arch_macro = match arch.as_str() {
        "x86_64" => "_AMD64_",
        "aarch64" => "_ARM64_",
        other => panic!("fgauth builds FourQlib for x86_64 and aarch64, not for {other}"),
    };
    variant(&include, arch_macro, "plain").compile("fourq_plain");
    // The assembly is written for ELF.
    if arch == "x86_64" && env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        variant(&include, arch_macro, "avx2")
            .define("_AVX2_", None)
            .define("_ASM_", None)
            .flags(["-mavx2", "-mbmi2", "-Wa,--noexecstack"])
            .file(source.join("amd64/consts.c"))
            .file(source.join("amd64/fp2_1271_AVX2.S"))
            .compile("fourq_avx2");
    }
}

/// Copies the headers that choose between values with a mask, and hides each mask from the optimiser.
///
/// A compiler that sees that a mask is all ones or all zeros may branch on it instead, as clang does
/// on the lowest bit of a nonce. It can know nothing of what comes out of a piece of assembly.
/// The secret `digit` of a table lookup is hidden too, or gcc counts the loop by it.
fn hide_masks(source: &Path) {
    for header in ["table_lookup.h", "amd64/fp_x64.h", "arm64/fp_arm64.h"] {
        let original = std::fs::read_to_string(source.join(header)).expect("FourQlib has it");
        let (mut guarded, mut assigned) = (String::new(), None);
        for line in original.lines() {
            if line.trim_start().starts_with("mask =") {
                assigned = Some("mask");
            } else if line.trim() == "digit--;" {
                assigned = Some("digit");
            }
            guarded += &format!("{line}\n");
            if let Some(name) = assigned.take_if(|_| line.contains(';')) {
                guarded += &format!("__asm__(\"\" : \"+r\"({name}));\n");
            }
        }
        assert!(guarded.contains("\"+r\"(mask)"), "{header} is not that of the fourq 0.1.6 crate");
        let copy = out_dir().join(GUARDED).join("fourq").join(header);
        std::fs::create_dir_all(copy.parent().expect("it was joined"))
            .expect("OUT_DIR is writable");
        std::fs::write(copy, guarded).expect("OUT_DIR is writable");
    }
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").into()
}

fn variant(include: &Path, arch_macro: &str, name: &str) -> cc::Build {
    let mut build = cc::Build::new();
    build
        .include(out_dir().join(GUARDED))
        .include(include)
        // The copies name the other headers as ../NAME.
        .include(include.join("fourq/amd64"))
        .files(["eccp2.c", "eccp2_core.c", "crypto_util.c"].map(|f| include.join("fourq").join(f)))
        // The shipped FourQ_define.h hard-codes ARM64. Defining its guard skips it.
        .define("__FOURQ_DEFINE_H__", None)
        .define("__LINUX__", None)
        .define(arch_macro, None)
        .define("USE_ENDO", "true")
        // FourQlib puns its integer types. Without these two, gcc -O2 gets every product wrong.
        .flags(["-fno-strict-aliasing", "-fwrapv", "-std=gnu11"])
        .flag("-fvisibility=hidden")
        .opt_level(3)
        .warnings(false);
    for symbol in SYMBOLS.split_whitespace() {
        build.define(symbol, format!("fgauth_{name}_{symbol}").as_str());
    }
    build
}

/// The directory that holds `fourq/FourQ.h`.
fn include_dir() -> PathBuf {
    let root = env::var_os("FOURQLIB_DIR").map_or_else(find_crate, PathBuf::from);
    [root.join("c"), root.clone()]
        .into_iter()
        .find(|dir| dir.join("fourq/FourQ.h").is_file())
        .unwrap_or_else(|| panic!("{} is not the fourq 0.1.6 crate", root.display()))
}

/// Asks cargo where the `fourq` crate is unpacked, which also fetches it.
///
/// The question is put to a scratch package that depends on that crate alone and pins it with our
/// checksum. Our own manifest would not do: as another crate's dependency it has no lock file of
/// its own, and its directory is not ours to write in.
fn find_crate() -> PathBuf {
    let scratch = out_dir().join("locate");
    let ours = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let sibling = |name| Some(ours.parent()?.join(name)).filter(|d| d.join("c/fourq").is_dir());
    // A vendor directory keeps its crates side by side.
    if ours.join(".cargo-checksum.json").is_file()
        && let Some(dir) = sibling("fourq-0.1.6").or_else(|| sibling("fourq"))
    {
        return dir;
    }
    std::fs::create_dir_all(&scratch).expect("OUT_DIR is writable");
    let manifest = scratch.join("Cargo.toml");
    let text = "[package]\nname = \"locate\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
                [dependencies]\nfourq = \"=0.1.6\"\n[workspace]\n";
    std::fs::write(&manifest, text).expect("OUT_DIR is writable");
    // Seeding the lock file keeps the versions, and so the checksum, that we committed.
    // A packaged crate has the file beside its manifest, and a checkout at its root.
    let lock = ours.ancestors().map(|dir| dir.join("Cargo.lock")).find(|lock| lock.is_file());
    let lock = lock.expect("no Cargo.lock pins the fourq crate; unpack it and set FOURQLIB_DIR");
    let pins = std::fs::read(lock).expect("Cargo.lock is readable");
    std::fs::write(scratch.join("Cargo.lock"), pins).expect("OUT_DIR is writable");

    let mut complaint = String::new();
    for network in [&["--offline"][..], &[]] {
        let output = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
            .args(["metadata", "--format-version=1", "--manifest-path"])
            .arg(&manifest)
            .args(network)
            .output()
            .expect("cargo runs");
        if let Some(dir) = crate_dir(&output.stdout) {
            return dir;
        }
        complaint = String::from_utf8_lossy(&output.stderr).into_owned();
    }
    panic!("cannot find the fourq 0.1.6 crate; unpack it and set FOURQLIB_DIR\n{complaint}");
}

fn crate_dir(metadata: &[u8]) -> Option<PathBuf> {
    let metadata: serde_json::Value = serde_json::from_slice(metadata).ok()?;
    let packages = metadata["packages"].as_array()?;
    let fourq = packages.iter().find(|package| package["name"] == "fourq")?;
    Some(Path::new(fourq["manifest_path"].as_str()?).parent()?.into())
}
