//! Makes each derived name as short as it can be while it is unique.

use std::collections::BTreeMap;

use super::tops::ROOT;
use crate::identifiers::{Scope, camel};

/// A longer word in front of a name is cut to the end that tells it from its rivals.
const LONG_WORD: usize = 24;

fn telling_end<'a>(word: &'a str, rivals: &[&str]) -> &'a str {
    if word.len() <= LONG_WORD {
        return word;
    }
    let mut ends = word.rmatch_indices(char::is_uppercase).map(|(start, _)| &word[start..]);
    ends.find(|end| rivals.iter().all(|rival| *rival == word || !rival.ends_with(end)))
        .unwrap_or(word)
}

/// A name for each of `ways`, which are the words on the way to a type, outermost first.
///
/// A type is called by its last word. Where several end alike, each adds the nearest word in which
/// their ways differ. Ways that never differ are numbered, in their order.
pub(super) fn short_names(ways: &[Vec<String>], scope: &mut Scope) -> Vec<String> {
    let mut names = vec![String::new(); ways.len()];
    let mut numbered = Vec::new();
    // Types that agree so far, with the name that they share.
    let mut groups = vec![(String::new(), Vec::from_iter(0..ways.len()))];
    for depth in 0.. {
        if groups.is_empty() {
            break;
        }
        for (shared, members) in std::mem::take(&mut groups) {
            let mut by_word: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
            for member in &members {
                let word = ways[*member].iter().nth_back(depth).map(String::as_str);
                by_word.entry(word).or_default().push(*member);
            }
            let is_telling = depth == 0 || by_word.len() > 1 || members.len() == 1;
            let rivals = Vec::from_iter(by_word.keys().flatten().copied());
            for (word, members) in by_word {
                let Some(word) = word else {
                    numbered.extend(members.into_iter().map(|member| (member, shared.clone())));
                    continue;
                };
                let word = if depth > 0 { telling_end(word, &rivals) } else { word };
                // What the root holds directly has the first claim on a name.
                let is_silent =
                    !is_telling || word == ROOT && depth > 0 && !scope.has(&camel(&shared));
                let name = if is_silent { shared.clone() } else { format!("{word}{shared}") };
                match members[..] {
                    [only] if let Some(name) = scope.take(&camel(&name)) => names[only] = name,
                    _ => groups.push((name, members)),
                }
            }
        }
    }
    numbered.sort();
    for (member, name) in numbered {
        names[member] = scope.take_numbered(&camel(&name));
    }
    names
}

#[test]
fn only_the_words_that_tell_types_apart_are_kept() {
    let (ways, names): (Vec<_>, Vec<_>) = [
        ("Root Server Limits", "Limits"),
        ("Root Mode", "Mode"),
        ("Root Build Options Mode", "BuildOptionsMode"),
        ("Root Watch Options Mode", "WatchOptionsMode"),
        ("Root Read Deep Inner Level", "ReadLevel"),
        ("Root Write Deep Inner Level", "WriteLevel"),
        ("AcmeSecurityCenterInboundRule Port", "InboundRulePort"),
        ("AcmeSecurityCenterOutboundRule Port", "OutboundRulePort"),
        ("Root Taken", "RootTaken"),
        ("Job Twin", "Twin"),
        ("Job Twin", "Twin2"),
    ]
    .map(|(way, name)| (Vec::from_iter(way.split(' ').map(str::to_owned)), name))
    .into_iter()
    .unzip();
    assert_eq!(short_names(&ways, &mut Scope::reserving(&["Taken"])), names);
}
