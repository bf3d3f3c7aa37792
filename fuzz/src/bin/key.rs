#![no_main]

fgauth_fuzz::target!("key");
