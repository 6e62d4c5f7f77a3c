//! Brings the index up to date with OSV's export, KEV and EPSS.

use bumpgate_core::{Progress, counted};
use bumpgate_host::http::{self, Validator};
use foldhash::HashMap;
use jiff::Timestamp;

use super::contents::{Contents, Filed};
use super::{Dataset, Draft, Stamp, Store, archive, exploits};
use crate::osv::{Document, MAX_RECORD_BYTES};
use crate::services::concurrently;
use crate::{Covered, Error, Services};

/// With more changes than this, the archive is the quicker way.
const MAX_SINGLE_FETCHES: usize = 2000;
/// npm's archive, the largest, is about 200 MB and its list about 12 MB.
const MAX_ARCHIVE_BYTES: u64 = 4 << 30;
const MAX_LIST_BYTES: u64 = 512 << 20;

/// What an update had to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Updated {
    Whole,
    /// This many records were new, changed or gone.
    Changes(usize),
}

impl Store {
    /// Replaces one dataset in one step, or leaves it as it was. A damaged one is fetched anew.
    pub fn update(
        &self,
        dataset: Dataset,
        services: &Services,
        progress: &dyn Progress,
    ) -> Result<(Stamp, Updated), Error> {
        let _lock = self.lock()?;
        progress.step(&format!("updating {dataset}"));
        let (draft, updated) = match dataset {
            Dataset::Advisories(covered) => self.fetch_advisories(covered, services, progress)?,
            Dataset::Kev | Dataset::Epss => {
                let reply = services.exploits(dataset)?.bytes(exploits::MAX_BYTES)?;
                let origin = format!("the {dataset} download");
                (
                    exploits::draft(dataset, &origin, &reply.body)?,
                    Updated::Whole,
                )
            }
        };
        let (file, stamp) = self.stage(dataset, draft)?;
        file.commit()?;
        Ok((stamp, updated))
    }

    fn fetch_advisories(
        &self,
        covered: Covered,
        services: &Services,
        progress: &dyn Progress,
    ) -> Result<(Draft, Updated), Error> {
        if let Ok(Some((table, stamp))) = self.open(Dataset::Advisories(covered))
            && let Ok(mut contents) = Contents::load(&table)
            && let Some((changes, validator)) =
                catch_up(&mut contents, &stamp.validator, covered, services, progress)?
        {
            let draft = Draft {
                validator,
                ..contents.draft()
            };
            return Ok((draft, Updated::Changes(changes)));
        }
        progress.step(&format!("downloading {}/all.zip", covered.osv_name()));
        // Beside the index, since the system's temporary directory may be held in memory.
        let file = tempfile::tempfile_in(&self.directory)?;
        let contents = download_all(covered, services, &file)?;
        Ok((contents.draft(), Updated::Whole))
    }
}

/// Downloads an ecosystem's archive by way of `file`.
pub(crate) fn download_all(
    covered: Covered,
    services: &Services,
    file: &std::fs::File,
) -> Result<Contents, Error> {
    let request = services.export(covered, "all.zip")?;
    request.save(file, MAX_ARCHIVE_BYTES)?;
    let origin = format!("the download of {}/all.zip", covered.osv_name());
    let mut contents = Contents::default();
    for (filed, id) in archive::read(&origin, file, |it| (Filed::new(&it, covered), it.id))? {
        contents.insert(id, filed);
    }
    if contents.live() == 0 {
        return Err(Error::invalid(origin, "it holds no record"));
    }
    Ok(contents)
}

/// Fetches the records that differ from the export's list. `None` when the archive is needed.
///
/// The whole list is compared, not only its newest lines: a record can arrive with an old date,
/// and a withdrawn one can leave its ecosystem's list without a trace.
fn catch_up(
    contents: &mut Contents,
    validator: &Validator,
    covered: Covered,
    services: &Services,
    progress: &dyn Progress,
) -> Result<Option<(usize, Validator)>, Error> {
    let request = services.export(covered, "modified_id.csv")?;
    let reply = match request.unless_unchanged(validator).bytes(MAX_LIST_BYTES) {
        Err(error) if error.is_unchanged() => return Ok(Some((0, validator.clone()))),
        Err(error) if error.is_not_found() => return Ok(None),
        reply => reply?,
    };
    let text = String::from_utf8_lossy(&reply.body);
    let Some(listed) = parse_list(&text) else {
        return Ok(None);
    };
    let is_behind = |contents: &Contents, id: &str| contents.modified(id) < listed.get(id).copied();
    let newer = listed.keys().copied().filter(|id| is_behind(contents, id));
    let unlisted = contents.ids().filter(|id| !listed.contains_key(id));
    let wanted: Vec<_> = newer.chain(unlisted).map(str::to_owned).collect();
    if wanted.len() > MAX_SINGLE_FETCHES {
        return Ok(None);
    }
    let ecosystem = covered.ecosystem();
    progress.step(&format!(
        "fetching {} of {ecosystem}",
        counted(wanted.len(), "record")
    ));
    // A list may be cut short, so only the server's 404 removes a record.
    let fetched = concurrently(&wanted, |id| {
        let name = format!("{id}.json");
        let reply = services.export(covered, &name)?.bytes(MAX_RECORD_BYTES);
        if reply.as_ref().is_err_and(http::Error::is_not_found) && !listed.contains_key(&**id) {
            return Ok(None);
        }
        let document = Document::parse(&name, &reply?.body)?;
        if document.id != *id {
            return Err(Error::invalid(name, "it holds another record"));
        }
        Ok(Some(Filed::new(&document, covered)))
    })?;
    for (id, filed) in wanted.iter().zip(fetched) {
        contents.remove(id);
        if let Some(filed) = filed {
            contents.insert(id.clone(), filed);
        }
    }
    if contents.live() == 0 {
        return Ok(None);
    }
    // A record that lags behind the list must be asked for again, even if the list stays as it is.
    let caught_up = !wanted.iter().any(|id| is_behind(contents, id));
    let validator = if caught_up {
        reply.validator
    } else {
        Validator::default()
    };
    Ok(Some((wanted.len(), validator)))
}

/// Each id with its date in seconds. `None` when a line is not `<timestamp>,<id>`.
fn parse_list(text: &str) -> Option<HashMap<&str, i64>> {
    let lines = text.lines().map(|line| {
        let (modified, id) = line.split_once(',')?;
        Some((id, modified.parse::<Timestamp>().ok()?.as_second()))
    });
    let listed: HashMap<_, _> = lines.collect::<Option<_>>()?;
    (!listed.is_empty()).then_some(listed)
}
