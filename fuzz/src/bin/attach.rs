#![no_main]

fgauth_fuzz::target!("attach");
