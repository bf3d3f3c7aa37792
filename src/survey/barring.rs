//! The ways in which SIB1 keeps phones off a cell (TS 38.304 §5.3.1, TS 38.331 §5.3.14).

use std::collections::BTreeMap;

use fgauth_core::nr::per::Value;
use fgauth_core::text::joined;

/// The fields that reserve a cell by being there, and for what.
const RESERVATIONS: [(&str, &str); 2] =
    [("cellReservedForOtherUse", "other use"), ("cellReservedForFutureUse-r16", "future use")];

/// The fields that bar one kind of device or let it in. What their absence means differs, so any
/// change in one counts.
const DEVICE_FIELDS: [&str; 11] = [
    "cellBarredNTN-r17",
    "cellBarredRedCap1Rx-r17",
    "cellBarredRedCap2Rx-r17",
    "cellBarred-eRedCap1Rx-r18",
    "cellBarred-eRedCap2Rx-r18",
    "cellBarredATG-r18",
    "cellBarredNES-r18",
    "cellBarredFixedVSAT-r18",
    "cellBarredMobileVSAT-r18",
    "cellBarred2RxXR-r18",
    "barringExemptEmergencyCall-r18",
];

const ACCESS_CONTROL: &str = "uac-BarringInfo";

pub(super) fn may_bar(sib1: &Value) -> bool {
    let mut names = RESERVATIONS.iter().map(|(name, _)| name).chain(&DEVICE_FIELDS);
    sib1.has(ACCESS_CONTROL) || names.any(|name| sib1.find(name).is_some())
}

/// How unified access control holds back one category of access.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    /// The share of attempts that get through, as `p00` to `p95`.
    factor: &'static str,
    /// How long a phone then waits, as `s4` to `s512`.
    time: &'static str,
    /// A bit for each privileged access identity that is held back too.
    identities: i64,
    /// The share for phones that roam in a disaster.
    disaster_factor: Option<&'static str>,
}

/// What one SIB1 bars in one of its networks.
#[derive(Default)]
pub(crate) struct Barring {
    reservations: [bool; RESERVATIONS.len()],
    devices: [Option<&'static str>; DEVICE_FIELDS.len()],
    /// By access category.
    rules: BTreeMap<i64, Rule>,
}

impl Barring {
    /// `index` is the network's place in SIB1's lists, from 1.
    pub(super) fn of(sib1: &Value, index: u16) -> Self {
        Self {
            reservations: RESERVATIONS.map(|(name, _)| sib1.find(name).is_some()),
            devices: DEVICE_FIELDS.map(|name| sib1.find(name)?.name("")),
            rules: rules(sib1, index),
        }
    }

    /// Whether the cell is reserved for other or for future use.
    pub fn is_reserved(&self) -> bool {
        self.reservations.contains(&true)
    }

    /// Whether a satellite's cell says that it is barred.
    pub fn bars_satellite_access(&self) -> bool {
        self.fields().contains(&DEVICE_FIELDS[0])
    }

    /// The fields that bar someone.
    pub fn fields(&self) -> Vec<&'static str> {
        let mut fields = Vec::new();
        for ((name, _), reserved) in RESERVATIONS.into_iter().zip(self.reservations) {
            fields.extend(reserved.then_some(name));
        }
        for (name, value) in DEVICE_FIELDS.into_iter().zip(self.devices) {
            fields.extend((value == Some("barred")).then_some(name));
        }
        fields.extend((!self.rules.is_empty()).then_some(ACCESS_CONTROL));
        fields
    }

    /// A clause for each way in which it differs from `old`.
    pub(super) fn changes_from(&self, old: &Self) -> Vec<String> {
        let mut clauses = Vec::new();
        for (at, (_, purpose)) in RESERVATIONS.iter().enumerate() {
            if old.reservations[at] != self.reservations[at] {
                clauses.push(reservation_text(self.reservations[at], purpose));
            }
        }
        for (at, name) in DEVICE_FIELDS.iter().enumerate() {
            let [was, now] = [old, self].map(|barring| barring.devices[at].unwrap_or("absent"));
            if was != now {
                clauses.push(format!("its {name} was {was}, and is now {now}"));
            }
        }
        let (mut started, mut altered) = (Vec::new(), Vec::new());
        for (&category, rule) in &self.rules {
            match old.rules.get(&category) {
                None => started.push(category),
                Some(was) if was != rule => altered.push(category),
                Some(_) => {}
            }
        }
        let ended = old.rules.keys().copied().filter(|it| !self.rules.contains_key(it)).collect();
        for (verb, categories) in
            [("now bars", started), ("changed how it bars", altered), ("no longer bars", ended)]
        {
            if !categories.is_empty() {
                clauses.push(format!("it {verb} {}", categories_text(&categories)));
            }
        }
        clauses
    }
}

pub(super) fn reservation_text(reserved: bool, purpose: &str) -> String {
    format!("it is {} reserved for {purpose}", if reserved { "now" } else { "no longer" })
}

/// TS 38.331 §5.3.14.2: a network's own list, if it has an entry, stands in for the common one.
fn rules(sib1: &Value, index: u16) -> BTreeMap<i64, Rule> {
    let Some(control) = sib1.get(ACCESS_CONTROL) else { return BTreeMap::new() };
    let lists = control.items("uac-BarringPerPLMN-List");
    let own = lists.iter().find(|list| list.number("plmn-IdentityIndex") == Some(index.into()));
    let (explicit, implicit) = match own {
        Some(own) => (
            own.items("uac-ACBarringListType.uac-ExplicitACBarringList"),
            own.items("uac-ACBarringListType.uac-ImplicitACBarringList"),
        ),
        None => (control.items("uac-BarringForCommon"), &[][..]),
    };
    let later_sets = sib1.find("uac-BarringInfoSetList-v1700").map_or(&[][..], |it| it.items(""));
    // A number that no set has bars nothing.
    let rule = |set_number: Option<i64>| {
        let at = usize::try_from(set_number? - 1).ok()?;
        let set = control.items("uac-BarringInfoSetList").get(at)?;
        Some(Rule {
            factor: set.name("uac-BarringFactor")?,
            time: set.name("uac-BarringTime")?,
            identities: set.number("uac-BarringForAccessIdentity")?,
            disaster_factor: later_sets
                .get(at)
                .and_then(|it| it.name("uac-BarringFactorForAI3-r17")),
        })
    };
    let mut rules = BTreeMap::new();
    for item in explicit {
        rules.extend(
            item.number("accessCategory").zip(rule(item.number("uac-barringInfoSetIndex"))),
        );
    }
    for (category, set_number) in (1..).zip(implicit) {
        rules.extend(rule(set_number.number("")).map(|rule| (category, rule)));
    }
    rules
}

/// `access category 2`, or `access categories 2, 3, 7 to 63`. They are in order.
fn categories_text(categories: &[i64]) -> String {
    let runs = categories.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        short => joined(short, ", "),
    });
    let noun = if categories.len() == 1 { "category" } else { "categories" };
    format!("access {noun} {}", joined(runs, ", "))
}
