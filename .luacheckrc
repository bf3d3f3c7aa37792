-- Wireshark 4.0 has Lua 5.2, and later releases have 5.3 or 5.4.
std = "min"
read_globals = {
    "ByteArray", "Dissector", "DissectorTable", "Field", "Int64", "NSTime", "Proto", "ProtoExpert", "ProtoField",
    "base", "expert", "register_postdissector",
}
