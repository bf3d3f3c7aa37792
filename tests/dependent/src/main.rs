//! A crate that uses fgauth as a library, to show that it builds and links as a dependency.

use fgauth::e2ibs::{Error, MasterKey, Shape};

fn main() -> Result<(), Error> {
    let master = MasterKey::generate(Shape::default());
    let key = master.extract(b"fourteen bytes");
    master.params().verify(key.identity(), key.commitment(), b"message", &key.sign(b"message"))
}
