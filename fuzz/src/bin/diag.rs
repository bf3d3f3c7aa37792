#![no_main]

fgauth_fuzz::target!("diag");
