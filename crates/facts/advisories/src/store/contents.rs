//! One ecosystem's records in memory, while they are imported or updated.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{Draft, RESERVED, Table};
use crate::osv::Document;
use crate::record::Record;
use crate::{Covered, Error};

/// Every record's id and date, withdrawn ones too. Only an update reads it.
const LEDGER_KEY: &str = "\0ledger";

#[derive(Debug, Default)]
pub(crate) struct Contents(HashMap<String, Filed>);

/// One OSV record, split by package.
#[derive(Debug)]
pub(super) struct Filed {
    /// In seconds, since the export's list and its records differ in precision.
    modified: i64,
    packages: Vec<(String, Record)>,
}

impl Filed {
    pub(super) fn new(document: &Document, covered: Covered) -> Self {
        Self {
            modified: document.modified.as_second(),
            packages: document.records(covered).into_iter().collect(),
        }
    }
}

impl Contents {
    pub(super) fn load(table: &Table) -> Result<Self, Error> {
        let ledger: Vec<(String, i64)> = table.get(LEDGER_KEY)?.unwrap_or_default();
        let filed = ledger.into_iter().map(|(id, modified)| {
            let packages = Vec::new();
            (id, Filed { modified, packages })
        });
        let mut contents = Self(filed.collect());
        table.visit(|name, value| {
            if !name.starts_with(RESERVED) {
                for record in table.decode::<Vec<Record>>(value)? {
                    let filed = contents.0.get_mut(&record.id);
                    let filed = filed.ok_or_else(|| table.damaged("a record is not listed"))?;
                    filed.packages.push((name.to_owned(), record));
                }
            }
            Ok(())
        })?;
        Ok(contents)
    }

    /// Of two copies of a record the newer stays, or else the one that came last.
    pub(super) fn insert(&mut self, id: String, filed: Filed) {
        if self.modified(&id).is_none_or(|had| had <= filed.modified) {
            self.0.insert(id, filed);
        }
    }

    pub(super) fn remove(&mut self, id: &str) {
        self.0.remove(id);
    }

    pub(super) fn modified(&self, id: &str) -> Option<i64> {
        Some(self.0.get(id)?.modified)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// How many records name a package and are not withdrawn.
    pub(super) fn live(&self) -> usize {
        self.0.values().filter(|it| !it.packages.is_empty()).count()
    }

    pub(crate) fn by_package(&self) -> BTreeMap<&str, Vec<Record>> {
        let rating = |id: &String| {
            let packages = self.0.get(id)?.packages.iter();
            packages.filter_map(|(_, record)| record.rating).max()
        };
        let mut packages = BTreeMap::<_, Vec<_>>::new();
        let records = self.0.values().flat_map(|filed| &filed.packages);
        for (name, record) in records.filter(|it| !it.0.starts_with(RESERVED)) {
            let aliases = record.aliases.iter().filter(|_| record.rating.is_none());
            packages.entry(name.as_str()).or_default().push(Record {
                alias_rating: aliases.filter_map(rating).max(),
                ..record.clone()
            });
        }
        packages
    }

    pub(super) fn draft(&self) -> Draft {
        let ledger: Vec<_> = self.0.iter().map(|(id, it)| (id, it.modified)).collect();
        let newest = ledger.iter().map(|(_, modified)| *modified).max();
        let mut draft = Draft {
            records: self.live(),
            newest: newest.and_then(|second| Timestamp::from_second(second).ok()),
            ..Draft::default()
        };
        for (name, records) in self.by_package() {
            draft.entries.insert(name, &records);
        }
        draft.entries.insert(LEDGER_KEY, &ledger);
        draft
    }
}
