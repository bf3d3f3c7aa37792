---@meta
-- The part of Wireshark's Lua API that the plug-in uses, for the type checker.

---@class ByteArray
---@field new fun(): ByteArray
---@field len fun(self: ByteArray): integer
---@field set_size fun(self: ByteArray, size: integer)
---@field get_index fun(self: ByteArray, index: integer): integer
---@field set_index fun(self: ByteArray, index: integer, byte: integer)
---@field tohex fun(self: ByteArray, lower_case: boolean): string
---@field tvb fun(self: ByteArray, name: string): Tvb
ByteArray = {}

---@class Tvb
---@field len fun(self: Tvb): integer
---@field reported_len fun(self: Tvb): integer
---@field range fun(self: Tvb, start?: integer, length?: integer): TvbRange

---@class TvbRange
---@field uint fun(self: TvbRange): integer
---@field bytes fun(self: TvbRange): ByteArray
---@field tvb fun(self: TvbRange): Tvb

---@class Column
---@field set fun(self: Column, text: string)
---@field clear fun(self: Column)

---@class Pinfo
---@field abs_ts number
---@field cols { protocol: Column, info: Column }

---@class TreeItem
---@field add fun(self: TreeItem, what: Proto|ProtoField|TvbRange, where: TvbRange|string, value?: NSTime|Int64): TreeItem
---@field add_proto_expert_info fun(self: TreeItem, info: ProtoExpert, text?: string)
---@field append_text fun(self: TreeItem, text: string)
---@field set_text fun(self: TreeItem, text: string)
---@field set_len fun(self: TreeItem, length: integer)
---@field set_generated fun(self: TreeItem)

---@class NSTime
---@field new fun(seconds: integer, nanoseconds: integer): NSTime
NSTime = {}

---@class Int64
---@field new fun(value: integer): Int64
Int64 = {}

---@alias NumberField fun(filter: string, name: string, base: integer, names?: string[], mask?: integer): ProtoField

---@class ProtoField
---@field uint8 NumberField
---@field uint16 NumberField
---@field uint32 NumberField
---@field uint64 NumberField
---@field int64 NumberField
---@field absolute_time NumberField
---@field bytes fun(filter: string, name: string): ProtoField
ProtoField = {}

---@class ProtoExpert
---@field new fun(filter: string, text: string, group: integer, severity: integer): ProtoExpert
ProtoExpert = {}

---@class Proto
---@field fields table<string, ProtoField>
---@field experts ProtoExpert[]
---@field dissector fun(packet: Tvb, pinfo: Pinfo, tree: TreeItem): integer?
---@field register_heuristic fun(self: Proto, list: string, try: fun(packet: Tvb, pinfo: Pinfo, tree: TreeItem): boolean)

---@type fun(filter: string, name: string): Proto
Proto = nil

---@type fun(protocol: Proto)
register_postdissector = nil

---@class Field
---@field new fun(filter: string): fun(): { len: integer, value: ByteArray }?
Field = {}

---@class Dissector
---@field get fun(name: string): Dissector
---@field call fun(self: Dissector, packet: Tvb, pinfo: Pinfo, tree: TreeItem): integer
Dissector = {}

---@class DissectorTable
---@field get fun(name: string): DissectorTable
---@field get_dissector fun(self: DissectorTable, port: integer): Dissector?
---@field add fun(self: DissectorTable, port: integer, protocol: Proto)
DissectorTable = {}

---@type { DEC: integer, HEX: integer, UTC: integer }
base = nil

---@type { group: { MALFORMED: integer }, severity: { ERROR: integer } }
expert = nil
