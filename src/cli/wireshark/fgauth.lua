-- A Wireshark plug-in, written by `fgauth wireshark`. For Wireshark 4.0 and later.
--
-- It shows the signature block of a SIB1 under the display filter `fgauth`. It checks no signature:
-- `fgauth sib1 verify --annotate` does. It also hands Wireshark the NR RRC in two framings that
-- Wireshark does not know, GSMTAPv3 and UERANSIM's.
--
-- SPDX-License-Identifier: MIT OR Apache-2.0

local udp_ports = DissectorTable.get("udp.port")

---Wireshark marks a message that is malformed by itself, and then raises an error in Lua as well.
---@param dissector Dissector
---@param message Tvb
---@param pinfo Pinfo
---@param tree TreeItem
local function hand_over(dissector, message, pinfo, tree)
    pcall(dissector.call, dissector, message, pinfo, tree)
end

-- The block ---------------------------------------------------------------------------------------

local FORMAT = 0xe1
local BLOCK_BYTES = 110
local NO_MIB = 0xffffff
local NO_RADIO = 0xffffffff

local block_protocol = Proto("fgauth", "fgauth signature block")
local block_fields = {
    format = ProtoField.uint8("fgauth.format", "Format", base.HEX),
    key_id = ProtoField.uint8("fgauth.key_id", "PKG key", base.DEC),
    cell = ProtoField.uint64("fgauth.cell", "Cell", base.HEX),
    expiry = ProtoField.absolute_time("fgauth.expiry", "Key expiry", base.UTC),
    seq = ProtoField.uint32("fgauth.seq", "Key sequence number", base.DEC),
    commitment = ProtoField.bytes("fgauth.commitment", "Key commitment"),
    mib = ProtoField.bytes("fgauth.mib", "Covered MIB"),
    pci = ProtoField.uint32("fgauth.pci", "Covered PCI", base.DEC, nil, 0xffc00000),
    ssb_arfcn = ProtoField.uint32("fgauth.ssb_arfcn", "Covered SSB ARFCN", base.DEC, nil, 0x003fffff),
    signed_at = ProtoField.absolute_time("fgauth.signed_at", "Signing time", base.UTC),
    age_ms = ProtoField.int64("fgauth.age_ms", "Age when captured, in ms", base.DEC),
    window_ms = ProtoField.uint16("fgauth.window_ms", "Window, in ms", base.DEC),
    length = ProtoField.uint16("fgauth.length", "Length of the unsigned message", base.DEC),
    signature = ProtoField.bytes("fgauth.signature", "Signature"),
}
local malformed =
    ProtoExpert.new("fgauth.malformed", "Malformed block", expert.group.MALFORMED, expert.severity.ERROR)
block_protocol.fields = block_fields
block_protocol.experts = { malformed }

local wrapped_sib1 = Field.new("nr-rrc.systemInformationBlockType1_element")
local bare_sib1 = Field.new("nr-rrc.SIB1_element")
local late_extensions = Field.new("nr-rrc.lateNonCriticalExtension")

---@param block Tvb
---@return string? flaw
local function flaw_of(block)
    if block:len() ~= BLOCK_BYTES then
        return string.format("The block has %d bytes, and not %d", block:len(), BLOCK_BYTES)
    elseif block:range(2, 1):uint() > 0x0f then
        return "The cell identity has more than 36 bits"
    elseif block:range(11, 4):uint() == 0 then
        return "The sequence number is zero"
    elseif block:range(54, 4):uint() == 0 then
        return "The signing time is zero"
    elseif block:range(58, 2):uint() == 0 then
        return "The window is zero"
    end
    return nil
end

---@param block Tvb
---@param pinfo Pinfo
---@param tree TreeItem
local function show_block(block, pinfo, tree)
    local item = tree:add(block_protocol, block:range())
    local flaw = flaw_of(block)
    if flaw then
        item:add_proto_expert_info(malformed, flaw)
    end
    item:add(block_fields.format, block:range(0, 1))
    if block:len() ~= BLOCK_BYTES then
        return
    end

    local cell, expiry, seq = block:range(2, 5), block:range(7, 4), block:range(11, 4)
    local cell_name = "0x" .. cell:bytes():tohex(true):gsub("^0", "")
    item:append_text(string.format(" (not verified), cell %s, key %.0f", cell_name, seq:uint()))
    item:add(block_fields.key_id, block:range(1, 1))
    item:add(block_fields.cell, cell):set_text("Cell: " .. cell_name)
    item:add(block_fields.expiry, expiry, NSTime.new(expiry:uint(), 0))
    item:add(block_fields.seq, seq)
    item:add(block_fields.commitment, block:range(15, 32))

    -- What is not covered gets no field, so that `!fgauth.mib` finds it.
    local mib, radio = block:range(47, 3), block:range(50, 4)
    if mib:uint() == NO_MIB then
        item:add(mib, "The MIB is not covered")
    else
        item:add(block_fields.mib, mib)
    end
    if radio:uint() == NO_RADIO then
        item:add(radio, "The PCI and the ARFCN are not covered")
    else
        item:add(block_fields.pci, radio)
        item:add(block_fields.ssb_arfcn, radio)
    end

    -- The block counts its signing time back from the key's expiry.
    local lead = block:range(54, 4)
    local signed_ms = expiry:uint() * 1000 - lead:uint()
    item:add(block_fields.signed_at, lead, NSTime.new(math.floor(signed_ms / 1000), signed_ms % 1000 * 1000000))
    -- `abs_ts` is a float, which is good to a microsecond.
    local captured_ms = math.floor(pinfo.abs_ts * 1000 + 0.0005)
    item:add(block_fields.age_ms, lead, Int64.new(captured_ms - signed_ms)):set_generated()
    item:add(block_fields.window_ms, block:range(58, 2))
    item:add(block_fields.length, block:range(60, 2))
    item:add(block_fields.signature, block:range(62, 48))
end

---@param pinfo Pinfo
---@param tree TreeItem
function block_protocol.dissector(_, pinfo, tree)
    if not (wrapped_sib1() or bare_sib1()) then
        return
    end
    for _, extension in ipairs({ late_extensions() }) do
        if extension.len > 0 and extension.value:get_index(0) == FORMAT then
            show_block(extension.value:tvb("fgauth block"), pinfo, tree)
        end
    end
end

register_postdissector(block_protocol)

-- GSMTAPv3 ----------------------------------------------------------------------------------------

local GSMTAP_PORT = 4729
local NR_RRC, NAS_5GS = 0x0503, 0x0504
local BARE_SIB1 = 0x0207
local ARFCN_TAG, PCI_TAG, END_TAG = 0x0002, 0x0005, 0xfffe
local DL_SCH = "nr-rrc.bcch.dl.sch"

---Wireshark's dissector for each subtype of NR RRC.
---@type table<integer, string>
local GSMTAP_CHANNELS = {
    [1] = "nr-rrc.bcch.bch",
    [2] = DL_SCH,
    [3] = "nr-rrc.dl.ccch",
    [4] = "nr-rrc.dl.dcch",
    [6] = "nr-rrc.pcch",
    [7] = "nr-rrc.ul.ccch",
    [8] = "nr-rrc.ul.ccch1",
    [9] = "nr-rrc.ul.dcch",
}

local gsmtap_protocol = Proto("fgauth_gsmtap", "GSMTAP version 3, for 5G")
local gsmtap_fields = {
    type = ProtoField.uint16("fgauth_gsmtap.type", "Type", base.HEX, { [NR_RRC] = "NR RRC", [NAS_5GS] = "5G NAS" }),
    subtype = ProtoField.uint16("fgauth_gsmtap.subtype", "Subtype", base.HEX),
    ssb_arfcn = ProtoField.uint32("fgauth_gsmtap.ssb_arfcn", "Heard on ARFCN", base.DEC),
    pci = ProtoField.uint16("fgauth_gsmtap.pci", "Heard on PCI", base.DEC),
}
local cut_header =
    ProtoExpert.new("fgauth_gsmtap.malformed", "The header is cut off", expert.group.MALFORMED, expert.severity.ERROR)
gsmtap_protocol.fields = gsmtap_fields
gsmtap_protocol.experts = { cut_header }

local other_gsmtap = udp_ports:get_dissector(GSMTAP_PORT)

---Puts the two bits before a bare SIB1 that make it a BCCH-DL-SCH-Message.
---@param bare ByteArray
---@return Tvb
local function wrap(bare)
    local wrapped, carried = ByteArray.new(), 1
    wrapped:set_size(bare:len() + 1)
    for index = 0, bare:len() do
        local byte = index < bare:len() and bare:get_index(index) or 0
        wrapped:set_index(index, carried * 64 + math.floor(byte / 4))
        carried = byte % 4
    end
    return wrapped:tvb("Wrapped SIB1")
end

---Shows the tagged items of a header.
---@param packet Tvb
---@param item TreeItem
---@return integer? start Where the message starts, unless the header is cut off.
local function show_tags(packet, item)
    -- The stated length is rounded up and no padding is written, so the end marker decides.
    local stated, at = 4 * packet:range(2, 2):uint(), 8
    while at < stated do
        if at + 2 <= packet:len() and packet:range(at, 2):uint() == END_TAG then
            return at + 2
        elseif at + 4 > packet:len() then
            return nil
        end
        local tag, length = packet:range(at, 2):uint(), packet:range(at + 2, 2):uint()
        if at + 4 + length > packet:len() then
            return nil
        elseif tag == ARFCN_TAG and length == 4 then
            item:add(gsmtap_fields.ssb_arfcn, packet:range(at + 4, length))
        elseif tag == PCI_TAG and length == 2 then
            item:add(gsmtap_fields.pci, packet:range(at + 4, length))
        end
        at = at + 4 + length
    end
    return at
end

---@param packet Tvb
---@param pinfo Pinfo
---@param tree TreeItem
---@return boolean is_ours
local function show_gsmtap(packet, pinfo, tree)
    if packet:len() < 8 or packet:range(0, 2):uint() ~= 0x0300 then
        return false
    end
    local kind, subtype = packet:range(4, 2), packet:range(6, 2)
    if kind:uint() ~= NR_RRC and kind:uint() ~= NAS_5GS then
        return false
    end
    pinfo.cols.protocol:set("GSMTAPv3")
    pinfo.cols.info:clear()
    local item = tree:add(gsmtap_protocol, packet:range())
    item:add(gsmtap_fields.type, kind)
    item:add(gsmtap_fields.subtype, subtype)
    local start = show_tags(packet, item)
    if not start or start >= packet:len() then
        item:add_proto_expert_info(cut_header)
        return true
    end
    item:set_len(start)

    local message, dissector = packet:range(start):tvb(), GSMTAP_CHANNELS[subtype:uint()] or "data"
    if kind:uint() == NAS_5GS then
        dissector = "nas-5gs"
    elseif subtype:uint() == BARE_SIB1 then
        message, dissector = wrap(packet:range(start):bytes()), DL_SCH
    end
    hand_over(Dissector.get(dissector), message, pinfo, tree)
    return true
end

---@param packet Tvb
---@param pinfo Pinfo
---@param tree TreeItem
---@return integer used
function gsmtap_protocol.dissector(packet, pinfo, tree)
    if not show_gsmtap(packet, pinfo, tree) and other_gsmtap then
        hand_over(other_gsmtap, packet, pinfo, tree)
    end
    return packet:len()
end

udp_ports:add(GSMTAP_PORT, gsmtap_protocol)
gsmtap_protocol:register_heuristic("udp", show_gsmtap)

-- UERANSIM's radio link simulation, from version 3.2 on -------------------------------------------

local RLS_PORT = 4997
local RLS_PDU, RLS_RRC = 6, 1
local RLS_HEADER_BYTES = 26

---@type table<integer, string>
local RLS_CHANNELS = {
    [0] = "nr-rrc.bcch.bch",
    [1] = DL_SCH,
    [2] = "nr-rrc.dl.ccch",
    [3] = "nr-rrc.dl.dcch",
    [4] = "nr-rrc.pcch",
    [5] = "nr-rrc.ul.ccch",
    [6] = "nr-rrc.ul.ccch1",
    [7] = "nr-rrc.ul.dcch",
}

local rls_protocol = Proto("fgauth_rls", "UERANSIM radio link, for RRC")
local rls_fields = { sender = ProtoField.uint64("fgauth_rls.sender", "Sender's token", base.HEX) }
rls_protocol.fields = rls_fields

---@param packet Tvb
---@param pinfo Pinfo
---@param tree TreeItem
---@return boolean is_ours
local function show_rls(packet, pinfo, tree)
    local is_rrc = packet:len() > RLS_HEADER_BYTES
        and packet:range(0, 1):uint() == 3
        and packet:range(1, 2):uint() >= 0x0302
        and packet:range(4, 1):uint() == RLS_PDU
        and packet:range(13, 1):uint() == RLS_RRC
        and packet:range(22, 4):uint() == packet:reported_len() - RLS_HEADER_BYTES
    local dissector = is_rrc and RLS_CHANNELS[packet:range(18, 4):uint()]
    if not dissector then
        return false
    end
    pinfo.cols.info:clear()
    tree:add(rls_protocol, packet:range(0, RLS_HEADER_BYTES)):add(rls_fields.sender, packet:range(5, 8))
    hand_over(Dissector.get(dissector), packet:range(RLS_HEADER_BYTES):tvb(), pinfo, tree)
    return true
end

---@param packet Tvb
---@param pinfo Pinfo
---@param tree TreeItem
---@return integer used
function rls_protocol.dissector(packet, pinfo, tree)
    return show_rls(packet, pinfo, tree) and packet:len() or 0
end

-- Another plug-in for UERANSIM shows more, so it keeps the port.
if not udp_ports:get_dissector(RLS_PORT) then
    udp_ports:add(RLS_PORT, rls_protocol)
end
rls_protocol:register_heuristic("udp", show_rls)
