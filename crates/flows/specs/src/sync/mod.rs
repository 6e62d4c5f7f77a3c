//! Mirrors specs and held updates to a tracker, one way, and takes its assignments in as drafts.
//!
//! Each pass works out afresh every `card` that should be shown, and a `Board` writes only what
//! differs. The `registry`, a ref on the remote, holds the ids and lets one machine write at a time.

mod card;
mod intake;
mod issues;
mod jira;
mod pass;
mod registry;
mod summary;

use bumpgate_check::SpecTerms;
use bumpgate_forge::{Forge, Settings};
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_host::grants::Reach;
use bumpgate_land::{Place, default_target};
use bumpgate_ledger::{Ledger, Role};
use bumpgate_tracker::Jira;
pub use summary::{Action, Summary, Written};

use self::card::Wanted;
use self::intake::Intake;
use self::issues::IssueBoard;
use self::pass::{Halt, Pass};
use self::registry::Registry;
use crate::workspace::newest_tip;
use crate::{Error, Survey};

/// `variable` reads the forge's variables. The tracker's token is a reference in the policy, and
/// is resolved within this process's grants. A policy with no tracker causes no connection.
pub fn sync(place: &Place, variable: &dyn Fn(&str) -> Option<String>) -> Result<Summary, Error> {
    let repository = Repository::discover(place.directory, place.network)?;
    let target = default_target(&repository, &repository.resolve("HEAD")?)?;
    let read_terms = |repository: &Repository, tip: &CommitId| {
        let terms = SpecTerms::read(&repository.snapshot(tip)?, &target)?;
        let has_tracker = terms.tracker.forge_issues || terms.tracker.jira.is_some();
        Ok::<_, Error>(has_tracker.then_some(terms))
    };
    let known = newest_tip(&repository, &target)?;
    if read_terms(&repository, &known)?.is_none() {
        return Ok(Summary::default());
    }
    let origin = Origin::of(repository, place, variable)?;
    let repository = &origin.repository;
    // Before all that it guards is read. If it has not moved by the first write, that was current.
    let registry = Registry::read(&origin)?;
    let tip = origin
        .fetch(&format!("refs/heads/{target}"))?
        .unwrap_or(known);
    let Some(terms) = read_terms(repository, &tip)? else {
        return Ok(Summary::default());
    };
    if let Some(remote) = origin
        .remote
        .as_ref()
        .filter(|_| terms.trust.lists(Role::Prover))
    {
        Ledger::open(repository, place.home)?.fetch(remote)?;
    }
    let (settings, forge) = (&terms.tracker, origin.forge.as_deref());
    if settings.forge_issues && forge.is_none() {
        let remote = origin.remote.clone().unwrap_or("the remote".to_owned());
        return Err(bumpgate_forge::Error::UnknownForge { remote }.into());
    }
    let jira = settings.jira.as_ref();
    let jira = jira
        .map(|it| Jira::connect(it, &Reach::from_env(), place.network))
        .transpose()?;

    place
        .progress
        .step("reading the specs and the pull requests");
    let survey = Survey::of(repository, &target, &tip, place.home)?;
    let wanted = Wanted::of(&survey, forge, settings.held_updates)?;
    let mut pass = Pass::new(registry, place.progress);
    pass.summary
        .problems
        .extend(survey.malformed.iter().map(ToString::to_string));
    let ended = (|| -> Result<(), Halt> {
        if let Some(forge) = forge.filter(|_| settings.forge_issues) {
            pass.mirror(&IssueBoard::read(forge)?, &wanted)?;
        }
        if let Some(jira) = &jira {
            let tip = &repository.snapshot(&tip)?;
            let intake = Intake {
                origin: &origin,
                target: &target,
                tip,
            };
            intake.take_all(jira, &mut pass)?;
            pass.mirror(jira, &wanted)?;
        }
        Ok(())
    })();
    pass.end(ended)
}

/// What all machines share: the remote, or the clone itself where it has none.
struct Origin {
    /// Signed in to the forge.
    repository: Repository,
    remote: Option<String>,
    forge: Option<Box<dyn Forge>>,
}

impl Origin {
    fn of(
        mut repository: Repository,
        place: &Place,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        let remote = repository.usual_remote();
        let mut remotes = Vec::new();
        if let Some(remote) = &remote {
            remotes.extend(repository.setting(&format!("remote.{remote}.url")));
            remotes.push(repository.address_of(remote)?);
        } else if !repository.remotes()?.is_empty() {
            let reason = "there are several remotes, and nothing says which has the target";
            return Err(Error::refused(reason, "name that one `origin`"));
        }
        let forge = match bumpgate_forge::connect(Settings {
            remotes: &remotes,
            variable,
            network: place.network,
        }) {
            Err(bumpgate_forge::Error::UnknownForge { .. }) => None,
            other => Some(other?),
        };
        if let Some((server, credential)) = forge
            .as_ref()
            .map(|it| it.git_login())
            .transpose()?
            .flatten()
        {
            repository = repository.signed_in(server, credential);
        }
        Ok(Self {
            repository,
            remote,
            forge,
        })
    }

    fn look_up(&self, name: &str) -> Result<Option<CommitId>, Error> {
        let mut refs = match &self.remote {
            Some(remote) => self.repository.advertised(remote, &[name])?.refs,
            None => self.repository.refs(&[name])?,
        };
        Ok(refs.remove(name))
    }

    fn fetch(&self, name: &str) -> Result<Option<CommitId>, Error> {
        let commit = self.look_up(name)?;
        if let Some((remote, commit)) = self.remote.as_ref().zip(commit.as_ref()) {
            self.repository.fetch_histories(remote, &[commit])?;
        }
        Ok(commit)
    }

    /// Fails unless the ref is still at `from`.
    fn advance(&self, name: &str, from: Option<&CommitId>, to: &CommitId) -> Result<(), Error> {
        Ok(match &self.remote {
            Some(remote) => self.repository.push_ref_leased(remote, name, from, to),
            None => self.repository.swap_ref(name, from, to),
        }?)
    }
}
