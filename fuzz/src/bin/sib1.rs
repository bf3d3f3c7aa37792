#![no_main]

fgauth_fuzz::target!("sib1");
