//! The uses that a value can have, and the fate that follows from them.

/// What becomes of a value in a fixture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The value is sent to the implementation.
    Sent,
    /// The implementation's answer is compared with the value.
    Compared,
    /// The value decides how its case is run, judged or sorted.
    Steers,
    /// The value is a name or a remark for people.
    Label,
    /// The value is knowingly ignored.
    Aside,
    /// Nothing uses the value, so the suite is broken.
    Unused,
}

impl Fate {
    /// The word that the manual and `conformkit show` use for this fate.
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
        /// One use of a value. If a value has several, the earliest in this list gives its fate.
        /// A claim without a comment means that the config key of that name reads the value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Claim {
            $($(#[$doc])* $name,)*
        }

        /// For each claim in order: the fate that it gives, and the config key behind it. Where no
        /// key is involved, a reason in brackets takes the key's place.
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
    /// A value that a filter in `aside` compares, to choose the cases or groups to set aside.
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
    /// A value that a check falls back on with `otherwise`, in a case that has the `want` itself.
    Otherwise => Aside, "otherwise";
    /// Text that `as = "json"` removes.
    Rewrite => Aside, "rewrite";
    /// An empty value in a place where any other would be read.
    Blank => Aside, "(blank)";
    /// A default for cases. This counts only if no case takes it.
    Default => Aside, "(overridden)";

    // The rest give no fate. They are marks that change which of the claims above count.

    /// A case inherits this default, so `Default` no longer counts and the case must use the value.
    Taken => Unused, "";
    /// A check or a filter names the value and cannot use it, so it may be a mistake. Being a label
    /// or a tag as well does not excuse it.
    Doubted => Unused, "";
    /// The value is a wanted output of a case that must be rejected. It is in doubt, as if
    /// `Doubted`.
    Moot => Unused, "";
    /// A filter spells out this very value, as `@.is == 'bad'` does for "bad" and not for "bda".
    /// Only then does the filter's claim count for a value that is in doubt.
    SpeltOut => Unused, "";
    /// The value is a by-product of its format, such as an XML namespace, so it is never in doubt.
    Incidental => Unused, "";
    /// The value's case could not be read to the end. That is an error already, so no other is
    /// added.
    Unread => Unused, "";
}

/// A set of claims, with one bit for each [`Claim`] in the order of their list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Claims(u64);

/// The bits of the claims that give `fate`.
const fn bits_giving(fate: Fate) -> u64 {
    let mut bits = 0;
    let mut index = 0;
    while index < MEANINGS.len() {
        if MEANINGS[index].0 as u8 == fate as u8 {
            bits |= 1 << index;
        }
        index += 1;
    }
    bits
}

/// The bits of these `claims`.
const fn bits_of(claims: &[Claim]) -> u64 {
    match claims {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u8 | bits_of(rest),
    }
}

/// The claims that give no fate, and only change which others count.
const MARKS: u64 = bits_giving(Fate::Unused);

/// The claims that filters make.
const FILTER_CLAIMS: u64 = bits_of(&[
    Claim::Fails,
    Claim::MayFail,
    Claim::Accepts,
    Claim::Skip,
    Claim::When,
    Claim::AsideFilter,
    Claim::Cases,
]);

/// The claims that count even for a value in doubt: it is really used, or is expressly ignored.
const DECISIVE_CLAIMS: u64 = bits_giving(Fate::Sent)
    | bits_giving(Fate::Compared)
    | bits_of(&[Claim::Aside, Claim::Unchecked, Claim::Skipped])
    // These come only from a check that applies to the case.
    | bits_of(&[Claim::By, Claim::Ignore, Claim::Counted]);

impl Claims {
    pub(crate) fn has(self, claim: Claim) -> bool {
        self.0 & Self::from(claim).0 != 0
    }

    pub(crate) fn add(&mut self, more: impl Into<Self>) {
        self.0 |= more.into().0;
    }

    /// The bits of the claims that can give the value its fate, once the marks are applied.
    fn effective_bits(self) -> u64 {
        let mut bits = self.0 & !MARKS;
        if self.has(Claim::Taken) {
            bits &= !Self::from(Claim::Default).0;
        }

        let is_in_doubt = self.has(Claim::Doubted) || self.has(Claim::Moot);
        if is_in_doubt && !self.has(Claim::Incidental) {
            let filter_claims = if self.has(Claim::SpeltOut) { FILTER_CLAIMS } else { 0 };
            bits &= DECISIVE_CLAIMS | filter_claims;
        }
        bits
    }

    /// Whether these claims account for a value, so that it is not to be reported as unused.
    pub(crate) fn account_for_value(self) -> bool {
        self.effective_bits() != 0 || self.has(Claim::Unread)
    }

    /// The fate of a value with these claims, and the config key that gave it.
    pub(crate) fn fate(self) -> (Fate, &'static str) {
        let strongest = self.effective_bits().trailing_zeros() as usize;
        MEANINGS.get(strongest).copied().unwrap_or((Fate::Unused, ""))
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

    fn set_of(list: &[Claim]) -> Claims {
        let mut claims = Claims::default();
        for claim in list {
            claims.add(*claim);
        }
        claims
    }

    fn fate_of(list: &[Claim]) -> (Fate, &'static str) {
        set_of(list).fate()
    }

    #[test]
    fn each_fate_has_its_word_in_the_manual() {
        let fates =
            [Fate::Sent, Fate::Compared, Fate::Steers, Fate::Label, Fate::Aside, Fate::Unused];
        let words = ["sent", "compared", "steers", "label", "aside", "unused"];
        assert_eq!(fates.map(Fate::as_str), words);
    }

    #[test]
    fn a_claim_that_is_made_twice_still_holds() {
        assert_eq!(set_of(&[Claim::Check, Claim::Check]), Claim::Check.into());
    }

    #[test]
    fn no_mark_accounts_for_a_value_but_that_its_case_is_unread() {
        for mark in [Claim::Taken, Claim::Doubted, Claim::Moot, Claim::SpeltOut, Claim::Incidental]
        {
            assert!(!set_of(&[mark]).account_for_value(), "{mark:?}");
        }
        assert!(set_of(&[Claim::Unread]).account_for_value());
        assert!(set_of(&[Claim::Remark]).account_for_value());
    }

    #[test]
    fn a_value_that_is_sent_or_compared_is_in_no_doubt() {
        assert_eq!(fate_of(&[Claim::Doubted, Claim::Input]).0, Fate::Sent);
        assert_eq!(fate_of(&[Claim::Moot, Claim::Check]).0, Fate::Compared);
    }

    #[test]
    fn a_by_product_of_a_format_is_in_no_doubt() {
        assert_eq!(fate_of(&[Claim::Blank, Claim::Moot]).0, Fate::Unused);
        assert_eq!(fate_of(&[Claim::Blank, Claim::Moot, Claim::Incidental]).0, Fate::Aside);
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
        assert_eq!(fate_of(&[Claim::Default, Claim::Taken, Claim::Input]).0, Fate::Sent);
    }
}
