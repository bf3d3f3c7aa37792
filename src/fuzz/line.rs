//! A request to a co-process.

use crate::capture::request::Request;

pub(super) fn check(input: &[u8]) -> bool {
    match Request::parse(input) {
        Ok(request) => {
            assert!(request.sfn.is_none_or(|sfn| sfn < 1024));
            true
        }
        // The reason goes into a reply, which a caller reads into a buffer of fixed size.
        Err(why) => {
            assert!(why.to_string().len() < 512);
            false
        }
    }
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let sib1 = super::sample!("samples/v1/sib1.hex").trim_ascii();
    let fields = b" time=1767225600.25 sfn=16 sender=du1 mib=0a0606 pci=1 ssb-arfcn=368410\r\n";
    vec![[sib1, fields].concat(), b"0a:06:06 time=2026-01-01T00:00:00Z # a MIB".into()]
}
