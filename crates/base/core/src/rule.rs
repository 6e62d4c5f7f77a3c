use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

macro_rules! rules {
    ($($name:ident = $id:literal, $summary:literal;)*) => {
        /// Every reason for a finding. Ids are stable: policies and scripts name them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        #[schemars(with = "String", title = "rule", extend("enum" = Self::ALL.iter().map(|it| it.id()).collect::<Vec<_>>()))]
        pub enum Rule {
            $(#[doc = $summary] $name,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$name => $id,)*
                }
            }

            pub fn summary(self) -> &'static str {
                match self {
                    $(Self::$name => $summary,)*
                }
            }
        }
    };
}

rules! {
    OutOfStep = "lock/out-of-step", "A lockfile does not satisfy its manifest.";
    DuplicateKey = "lock/duplicate-key", "A manifest has the same key twice.";
    ContradictedClaim = "lock/contradicted-claim", "The files contradict a commit message.";
    Downgrade = "lock/downgrade", "A package moves to an older version.";
    UnsupportedFile = "lock/unsupported-file", "A dependency file of a kind that is not read changed.";
    NoLockfile = "lock/no-lockfile", "Dependencies changed and no file pins what gets installed.";
    Resolved = "lock/resolved", "No lockfile is committed, so the ranges were resolved for this check.";
    NoDependencyChange = "lock/no-dependency-change", "Files changed, but no dependency did.";
    OtherFiles = "lock/other-files", "The update also changes files that hold no dependencies.";
    HashChanged = "lock/hash-changed", "A version keeps its number and gets another hash.";
    HashRemoved = "lock/hash-removed", "A lockfile entry loses its hash.";
    HashMismatch = "lock/hash-mismatch", "An archive does not have the hash that is recorded for it.";
    ForeignUrl = "lock/foreign-url", "A lockfile entry points away from the configured registry.";
    WrongPackage = "lock/wrong-package", "A lockfile entry points at the archive of another release.";
    SourceChanged = "lock/source-changed", "A package comes from another registry, repository or address.";
    Unneeded = "lock/unneeded-entry", "A lockfile gains an entry that nothing depends on.";
    VendorDiffers = "lock/vendor-differs", "A vendored file differs from the verified release.";
    MissingPin = "lock/missing-pin", "A pinned tag, branch or image does not exist.";
    ForeignCommit = "lock/foreign-commit", "No branch or tag of the named repository leads to a pinned commit.";
    WrongComment = "lock/wrong-comment", "A pinned commit is not the release that its comment says.";
    MovedTag = "lock/moved-tag", "A tag names another commit than it did.";
    SharedCommit = "lock/shared-commit", "Many releases of a repository name one commit.";
    WrongDigest = "lock/wrong-digest", "An image's digest is not that of its tag.";
    OwnerChanged = "lock/owner-changed", "A pin keeps its name and comes from another owner.";
    NotAsStated = "lock/not-as-stated", "A Nix lock holds something other than what was asked for.";

    Malware = "advisory/malware", "A package is known to be malicious.";
    Vulnerable = "advisory/vulnerable", "A package has a known vulnerability.";
    Unmaintained = "advisory/unmaintained", "An advisory says that a package is unmaintained.";
    Undecided = "advisory/undecided", "Advisories name a package whose version is not known.";
    Cleared = "advisory/cleared", "The update clears an advisory.";
    Remaining = "advisory/remaining", "An advisory affects the base and the head alike.";

    SendsSecrets = "release/sends-secrets", "A release newly reads secrets and sends them out.";
    RunsDownload = "release/runs-download", "A release newly fetches code and runs it.";
    RunsDecoded = "release/runs-decoded", "A release newly decodes code and runs it.";
    RunsByItself = "release/runs-by-itself", "Code that runs at install or import newly uses the network, secrets or hidden code.";
    Hook = "release/hook", "An install or start-up hook is added or changed.";
    NewCapability = "release/new-capability", "A package uses the network, processes, evaluation or secrets for the first time.";
    NewDestination = "release/new-destination", "Code names a host or recipient that it did not name before.";
    Obfuscated = "release/obfuscated", "A release gains obfuscated code.";
    EncodedPayload = "release/encoded-payload", "A release gains a large encoded string.";
    Binary = "release/binary", "A release adds or changes native code.";
    InvisibleCharacters = "release/invisible-characters", "Code gains characters that hide or reorder text.";
    Unparsed = "release/unparsed", "A changed source file cannot be parsed.";
    UnsafeArchive = "release/unsafe-archive", "An archive has an escaping path, a link or a repeated entry, or cannot be unpacked.";
    TooYoung = "release/too-young", "A release is younger than the waiting period.";
    BadSignature = "release/bad-signature", "A registry's signature on a release does not verify.";
    BadProvenance = "release/bad-provenance", "The provenance of a release does not verify.";
    Withdrawn = "release/withdrawn", "A release is yanked, retracted or deprecated.";
    LicenceChanged = "release/licence-changed", "A release has another licence.";
    LookAlike = "release/look-alike", "A young new package has a name close to a well-known one.";
    NewDependency = "release/new-dependency", "A release gains a dependency that is young, unused or outside the registry.";
    PublisherChanged = "release/publisher-changed", "Someone publishes a package for the first time.";
    ProvenanceLost = "release/provenance-lost", "A release lacks the provenance that the one before it had.";
    NoTag = "release/no-tag", "A release has no tag in its repository, though earlier ones do.";
    UnusualHistory = "release/unusual-history", "A release comes in a burst, after a long silence or after yanked ones.";
    ImageSettings = "release/image-settings", "An image has another user, entrypoint or volumes.";
    PlatformDropped = "release/platform-dropped", "An image is no longer built for a platform.";

    Removed = "impact/removed", "The project uses something that the update removes.";
    Moved = "impact/moved", "The project uses something that moved or was renamed.";
    Signature = "impact/signature", "A call or an implementation no longer fits its declaration.";
    DefaultChanged = "impact/default", "A call relies on a default that changed.";
    Throws = "impact/throws", "The project uses something that is now a stub that throws.";
    ModuleFormat = "impact/module-format", "The project requires a package that is now only an ES module.";
    RuntimeFloor = "impact/runtime", "A release needs a newer runtime than the last one did.";
    Companion = "impact/companion", "Another dependency has to be updated too.";
    DeprecatedUse = "impact/deprecated", "The project uses something that is newly deprecated.";
    Unanalysed = "impact/unanalysed", "A file or a use of a changed package could not be analysed.";
    AdvisoryUse = "impact/advisory-use", "Says whether the project uses the functions that an advisory names.";

    RenderFails = "render/fails", "The head does not render, and the base does.";
    RenderRefused = "render/refused", "A name looks like a flag, or a path leaves the checkout.";
    DroppedVersion = "render/dropped-version", "A custom resource definition stops serving a version.";
    RemovedApi = "render/removed-api", "An object uses an API that Kubernetes has removed.";
    Schema = "render/schema", "An object does not fit its schema.";
    InvalidImage = "render/invalid-image", "An image reference is not valid.";
    MissingImage = "render/missing-image", "The registry does not have a rendered image.";
    ImmutableField = "render/immutable-field", "A field changes that cannot be changed in place.";
    UnreadValue = "render/unread-value", "The repository sets a value that the chart no longer reads.";
    Targeting = "render/targeting", "An application is added, removed, or sent to another cluster.";
    Relocated = "render/moved", "An application has another source, project, release or namespace.";
    Rbac = "render/rbac", "An account loses or gains permissions.";
    Wildcard = "render/wildcard", "An account gains a wildcard permission.";
    HostAccess = "render/host-access", "A workload gains privileges or access to its node.";
    Exposure = "render/exposure", "Something can newly be reached from outside.";
    NewWorkload = "render/new-workload", "A workload is added.";
    RemovedWorkload = "render/removed-workload", "A workload is removed.";
    MutableTag = "render/mutable-tag", "An image is named by a tag that moves.";
    ImageReplaced = "render/image-replaced", "The repository itself asks for another image, or another major version of one.";
    RemovedClaim = "render/removed-claim", "A volume claim is removed, or no longer mounted.";
    RenderChanged = "render/changed", "Says which rendered objects change.";

    Regression = "verify/regression", "A check fails on the head and not on the base.";
    Failed = "verify/failed", "A check fails on a commit that is gated.";
    Culprit = "verify/culprit", "Names the packages of a grouped update that cause its regression.";
    AlreadyFailing = "verify/already-failing", "A check fails on the base as well as on the head.";
    Flaky = "verify/flaky", "A check failed, then passed when it was run again.";
    NoTests = "verify/no-tests", "No test ran.";
    FewerTests = "verify/fewer-tests", "Fewer tests ran on the head than on the base.";
    NotRun = "verify/not-run", "The machine or the sandbox kept a check from running.";
    NoWayToCheck = "verify/no-way-to-check", "Nothing here can exercise this kind of change.";
    Unexercised = "verify/unexercised", "No check is known to have used a changed package.";
    NewLint = "verify/new-lint", "A bumped linter, formatter, type checker or docs builder has new complaints.";
    Generated = "verify/generated", "The sandboxed build reproduces the build output that the update commits.";
    NotReproduced = "verify/not-reproduced", "The update commits build output that the sandboxed build does not reproduce.";
    OtherToolchain = "verify/other-toolchain", "The machine lacks the toolchain that the project asks for.";
    CiPending = "verify/ci-pending", "A job of your own CI has not ended on this commit.";
    CiFailed = "verify/ci-failed", "A job of your own CI fails on the head and not on the base.";
    WeakSandbox = "verify/weak-sandbox", "Checks ran in the weaker sandbox, or in none.";

    RepairByModel = "repair/by-model", "A model wrote part of the update's repair.";
    UnprovenRepair = "repair/unproven", "The checks pass without an edit of the update's repair.";
    RepairQuestion = "repair/question", "A repair leaves a choice to a person.";

    Unproved = "proof/missing", "A commit has no proof that the guard can use.";
    Held = "proof/held", "A commit's proof has a finding that no approval clears.";
    Objection = "proof/objection", "Someone objects to a commit.";
    Debt = "proof/debt", "A commit was pushed in an emergency, and still lacks its proof and approval.";
    VoidRecord = "proof/void-record", "A proof or a decision counts for nothing.";

    NoSpec = "spec/missing", "The policy requires a spec, and the change names none.";
    BeyondUpdate = "spec/beyond-update", "An update with no spec of its own changes more than dependencies.";
    UnusableSpec = "spec/unusable", "A commit names a spec that the target lacks, or that is malformed or not ready.";
    SpentSpec = "spec/spent", "The target already has a change for this revision of the spec.";
    SpecEdited = "spec/edited", "A change edits a spec, or a test that judges it.";
    OutsideFootprint = "spec/footprint", "A change touches a path outside its spec's footprint.";
    Unmet = "spec/unmet", "The check or test of a criterion fails.";
    NotReproducing = "spec/not-reproducing", "A criterion that is marked as a reproduction passes without the change.";

    Secret = "policy/secret", "A commit adds what looks like a credential.";
    Conflict = "land/conflict", "A branch conflicts with the target, or with another branch.";
    PurposeLost = "land/purpose-lost", "The merged tree lacks a version that a branch brings, or has an advisory that it clears.";
    BranchMoved = "land/moved", "A branch moved while it was being proved.";
    Uncommitted = "land/uncommitted", "The target's working tree has changes that are not committed.";
    NotAutomatic = "land/not-automatic", "The policy does not let this pull request be merged without a person.";
    Unpinned = "land/unpinned", "Nothing on the forge would stop a merge into a target that has moved.";
    NotReady = "land/not-ready", "A pull request is behind its target, or waits for another check or a rule of the forge.";
    OtherCheck = "land/other-check", "Another check of the pull request has failed.";
    OtherTree = "land/other-tree", "The forge's merge made another tree than the one that was proved.";

    GateEdited = "policy/gate-edited", "The update edits the policy, a check or a tool's settings.";
    ProtectedPath = "policy/protected-path", "The update changes a protected path.";
    HeldPackage = "policy/held-package", "The policy holds every change of a package.";
    AreaImport = "policy/area-import", "A change adds an import that the policy's areas forbid.";
    OverBudget = "policy/over-budget", "A change, or a file that it grows, is larger than the policy's budget.";
    NoReason = "policy/no-reason", "A new direct dependency has no written reason.";
    ReportOnly = "policy/report-only", "The verdict is only reported, and the exit code is 0.";
    StaleWaiver = "policy/stale-waiver", "A waiver has expired or matches nothing.";
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let known = Self::ALL.iter().copied().find(|rule| rule.id() == id);
        known.ok_or_else(|| {
            let ids: Vec<_> = Self::ALL.iter().map(|rule| rule.id()).collect();
            format!("unknown rule `{id}`, expected one of {}", ids.join(", "))
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}
