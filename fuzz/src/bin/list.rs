#![no_main]

fgauth_fuzz::target!("list");
