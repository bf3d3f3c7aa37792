//! Every field of a MIB or a SIB1. Signing and verifying need none of this.

use super::schema::{MIB, SIB1};
use crate::nr::per::notation::Type;
use crate::nr::per::{BitReader, Damage, Value, decode};

/// The fields of the SIB1 in a BCCH-DL-SCH-Message. Whatever [`super::Sib1::decode`] accepts has
/// them.
pub fn sib1(message: &[u8]) -> Result<Value, Damage> {
    behind_header(0b01, 2, &SIB1, message)
}

/// The fields of the MIB in a BCCH-BCH-Message.
pub fn mib(message: [u8; 3]) -> Result<Value, Damage> {
    behind_header(0, 1, &MIB, &message)
}

/// Decodes what follows the `size` bits that choose the kind of message.
fn behind_header(header: u64, size: u32, of: &Type, message: &[u8]) -> Result<Value, Damage> {
    let mut reader = BitReader::new(message);
    match reader.bits(size) {
        Ok(found) if found == header => decode(of, reader),
        _ => Err(Damage::in_header()),
    }
}
