//! A file that an `if_present` include could name, and that no case does, is a lost part of a case.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{FileSummary, Suite, discovery};
use crate::config::{Completion, Include, Kind};
use crate::patterns::{self, Patterns, Reach};
use crate::{ErrorCode, Problem};

impl Suite {
    /// A problem for each such file, given what all fixture files have included.
    pub(super) fn files_never_included(
        &self,
        read: &BTreeMap<Arc<str>, FileSummary>,
    ) -> Vec<Problem> {
        let mut includes = Vec::new();
        for kind in &self.config.kinds {
            for step in &kind.completion {
                if let Completion::Include(include @ Include { if_present: true, .. }) = step {
                    includes.push((kind, include));
                }
            }
        }
        if includes.is_empty() {
            return Vec::new();
        }

        let mut used: BTreeSet<String> = self.support_files().unwrap_or_default();
        used.extend(read.values().flat_map(|summary| summary.included.iter().cloned()));
        for file in &self.files {
            used.insert(file.path.to_string());
            used.extend(self.kinds_of(file).filter_map(|kind| kind.sidecar_of(&file.path)));
        }
        let strays = includes.into_iter().map(|(kind, include)| self.strays(kind, include, &used));
        strays.flat_map(|found| found.unwrap_or_else(|problem| vec![problem])).collect()
    }

    fn strays(
        &self,
        kind: &Kind,
        include: &Include,
        used: &BTreeSet<String>,
    ) -> Result<Vec<Problem>, Problem> {
        let mut texts = kind.patterns_of(&include.file);
        // A template that is only a hole could name any file, and so tells nothing of one.
        texts.retain(|text| text != "?*");
        let places = Patterns::new(&texts)?;
        let mut problems = Vec::new();
        for met in
            patterns::search(&self.root, &places, Reach::Everywhere, &[&self.config.exclude])?
        {
            let path = met.path.as_str();
            let is_meant = places.matches(path)
                || discovery::corrections(path, &places).iter().any(|meant| places.matches(meant));
            let has_a_use = used.contains(path)
                || met.is_in_tool_folder
                || self.config.exclude.covers(path)
                || kind.files.exclude.covers(path)
                || discovery::is_own_file(&self.root, path, self.keeps_own_manifest());
            if is_meant && !has_a_use {
                let message = format!(
                    "it is named like the files that give {}, and no case includes it",
                    include.at
                );
                problems.push(
                    ErrorCode::MistypedFixture.because(message).in_file(self.root.join(path)),
                );
            }
        }
        Ok(problems)
    }
}
