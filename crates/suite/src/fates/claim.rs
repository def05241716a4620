//! The uses that a value can have, and the fate that follows from them.

/// What becomes of a value in a fixture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The implementation gets it.
    Sent,
    /// An answer is compared with it.
    Compared,
    /// It decides how its case is run, judged or sorted.
    Steers,
    /// It is a name or a remark for people.
    Label,
    /// It is knowingly ignored.
    Aside,
    /// Nothing claims it, so the suite is broken.
    Unused,
}

impl Fate {
    /// Its name in the manual.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::Compared => "compared",
            Self::Steers => "steers",
            Self::Label => "label",
            Self::Aside => "aside",
            Self::Unused => "unused",
        }
    }
}

/// Declares [`Claim`] from one list, so that a claim cannot lack its fate or its key.
macro_rules! claims {
    ($($(#[$doc:meta])* $name:ident => $fate:ident, $key:literal;)*) => {
        /// One use of a value. Of several, the earliest in this list gives the fate.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Claim {
            $($(#[$doc])* $name,)*
        }

        /// For each claim: the fate that it gives, and the config key behind it. Where no key is
        /// needed, the reason stands in brackets.
        const MEANINGS: &[(Fate, &str)] = &[$((Fate::$fate, $key),)*];
    };
}

claims! {
    Input => Sent, "input";
    /// A field of an envelope's case that has no other use.
    EnvelopeInput => Sent, "envelope";
    /// A step of a scenario that is to be performed.
    Action => Sent, "vocabulary";

    Check => Compared, "check";
    Judged => Compared, "judged";
    Assertion => Compared, "assertions";

    Fails => Steers, "fails";
    MayFail => Steers, "may_fail";
    Accepts => Steers, "accepts";
    Skip => Steers, "skip";
    When => Steers, "when";
    /// A filter that sets whole cases or groups aside.
    AsideFilter => Steers, "aside";
    Cases => Steers, "cases";
    Kind => Steers, "kind";
    Tier => Steers, "tier";
    Tags => Steers, "tags";
    Rules => Steers, "rules";
    Operation => Steers, "operation";
    Count => Steers, "count";
    /// A part of the name of an included file.
    Include => Steers, "include";
    /// The `null` that cancels a carried field.
    Carry => Steers, "carry";
    /// The `schema` of an envelope, which names its kind.
    EnvelopeKind => Steers, "envelope";

    Id => Label, "id";
    /// Text under a name such as `description`.
    Remark => Label, "(remark)";
    /// What a file says of itself: its path, its schema or an envelope's version.
    AboutTheFile => Label, "(file)";

    Aside => Aside, "aside";
    Unchecked => Aside, "unchecked";
    /// What a skipped case would have sent or wanted, and the reason for skipping it.
    Skipped => Aside, "skip";
    Comments => Aside, "comments";
    By => Aside, "by";
    Ignore => Aside, "ignore";
    /// An item of a list of which only the length is compared.
    Counted => Aside, "compare";
    /// A stand-in for a `want` that the case has.
    Otherwise => Aside, "otherwise";
    /// Text that `as = "json"` removes.
    Rewrite => Aside, "rewrite";
    /// An empty value in a place where any other would be read.
    Blank => Aside, "(blank)";
    /// A default for cases. This counts only if no case takes it.
    Default => Aside, "(overridden)";

    /// A case takes this default, and so must use it.
    Taken => Unused, "";
    /// A check or a filter names it and cannot use it. A label or a tag does not make up for that.
    Doubted => Unused, "";
    /// It is a wanted output of a case that must be rejected.
    Moot => Unused, "";
    /// A filter has this very value in it, and does not only find it to be some other.
    SpeltOut => Unused, "";
    /// It is there only because of how its format is written, so no doubt about its place falls on it.
    Incidental => Unused, "";
    /// Its case could not be read to the end, and has an error of its own.
    Unread => Unused, "";
}

/// A set of claims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Claims(u64);

impl Claims {
    /// The claims that give the `fate`.
    const fn giving(fate: Fate) -> u64 {
        let mut claims = 0;
        let mut index = 0;
        while index < MEANINGS.len() {
            if MEANINGS[index].0 as u8 == fate as u8 {
                claims |= 1 << index;
            }
            index += 1;
        }
        claims
    }

    const fn of(all: &[Claim]) -> u64 {
        match all {
            [] => 0,
            [first, rest @ ..] => 1 << *first as u8 | Self::of(rest),
        }
    }

    const GIVING_NO_FATE: u64 = Self::giving(Fate::Unused);
    const OF_FILTERS: u64 = Self::of(&[
        Claim::Fails,
        Claim::MayFail,
        Claim::Accepts,
        Claim::Skip,
        Claim::When,
        Claim::AsideFilter,
        Claim::Cases,
    ]);
    const ENDING_A_DOUBT: u64 = Self::giving(Fate::Sent)
        | Self::giving(Fate::Compared)
        | Self::of(&[Claim::Aside, Claim::Unchecked, Claim::Skipped])
        // These come only from a check that is made.
        | Self::of(&[Claim::By, Claim::Ignore, Claim::Counted]);

    pub(crate) fn has(self, claim: Claim) -> bool {
        self.0 & Self::from(claim).0 != 0
    }

    pub(crate) fn add(&mut self, other: impl Into<Self>) {
        self.0 |= other.into().0;
    }

    /// Those of the claims that can give the value a fate.
    fn counting(self) -> u64 {
        let mut claims = self.0 & !Self::GIVING_NO_FATE;
        if self.has(Claim::Taken) {
            claims &= !Self::from(Claim::Default).0;
        }
        let is_in_doubt = self.has(Claim::Doubted) || self.has(Claim::Moot);
        if is_in_doubt && !self.has(Claim::Incidental) {
            let of_filters = if self.has(Claim::SpeltOut) { Self::OF_FILTERS } else { 0 };
            claims &= Self::ENDING_A_DOUBT | of_filters;
        }
        claims
    }

    /// Whether a value with these claims needs no error of its own.
    pub(crate) fn is_settled(self) -> bool {
        self.counting() != 0 || self.has(Claim::Unread)
    }

    /// The fate, and the config key that gave it.
    pub(crate) fn fate(self) -> (Fate, &'static str) {
        let first = self.counting().trailing_zeros() as usize;
        MEANINGS.get(first).copied().unwrap_or((Fate::Unused, ""))
    }
}

impl From<Claim> for Claims {
    fn from(claim: Claim) -> Self {
        Self(1 << claim as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fate_of(all: &[Claim]) -> (Fate, &'static str) {
        let mut claims = Claims::default();
        all.iter().for_each(|claim| claims.add(*claim));
        claims.fate()
    }

    #[test]
    fn the_strongest_claim_gives_the_fate() {
        assert_eq!(fate_of(&[]), (Fate::Unused, ""));
        assert_eq!(fate_of(&[Claim::Id, Claim::Input]), (Fate::Sent, "input"));
        assert_eq!(fate_of(&[Claim::Unchecked, Claim::Check]), (Fate::Compared, "check"));
    }

    #[test]
    fn a_label_or_a_tag_ends_no_doubt() {
        assert_eq!(fate_of(&[Claim::Id, Claim::Tags, Claim::Doubted]).0, Fate::Unused);
        assert_eq!(fate_of(&[Claim::Id, Claim::Moot, Claim::Unchecked]).0, Fate::Aside);
    }

    #[test]
    fn a_filter_ends_a_doubt_only_about_a_value_that_it_spells_out() {
        assert_eq!(fate_of(&[Claim::Fails, Claim::Doubted]).0, Fate::Unused);
        assert_eq!(fate_of(&[Claim::Fails, Claim::SpeltOut, Claim::Moot]).0, Fate::Steers);
    }

    #[test]
    fn what_a_check_leaves_out_is_in_no_doubt() {
        for claim in [Claim::By, Claim::Ignore, Claim::Counted] {
            assert_eq!(fate_of(&[Claim::Doubted, claim]).0, Fate::Aside);
        }
    }

    #[test]
    fn a_default_is_aside_only_while_no_case_takes_it() {
        assert_eq!(fate_of(&[Claim::Default]).0, Fate::Aside);
        assert_eq!(fate_of(&[Claim::Default, Claim::Taken]).0, Fate::Unused);
    }
}
