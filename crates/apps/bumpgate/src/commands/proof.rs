use bumpgate_check::Request;
use bumpgate_core::Verdict;
use bumpgate_host::Home;
use bumpgate_proof::{Body, Entry, Envelope, Proof, Records, Transfer, Void, short};
use bumpgate_report::printable;
use serde_json::{Value, json};

use crate::context::{Context, print};
use crate::failure::Failure;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Print what is recorded about a commit, using no network
    Show {
        #[command(flatten)]
        which: Which,
        /// Print each DSSE envelope as it is stored, one a line
        #[arg(long)]
        envelopes: bool,
    },
    /// Check a commit's records against the policy's keys, offline, and exit as its proof did
    Verify(Which),
    /// Get the remote's records
    Fetch(Remote),
    /// Send this clone's signed records, after getting the remote's
    Push(Remote),
    /// Put back the records that a rewound log has lost, here and on the remote
    Restore(Remote),
    /// Settle the debt of a commit that was squashed or never reached the target
    ///
    /// First gate the commit that it was squashed into, or else the target's tip, and name that
    /// with --head. It takes an approver who did not run up the debt.
    Settle(Settle),
}

#[derive(clap::Args)]
pub(crate) struct Settle {
    /// The commit in debt, as the guard prints it
    commit: String,
    #[command(flatten)]
    change: super::diff::Args,
    #[command(flatten)]
    key: super::signing::Key,
}

#[derive(clap::Args)]
pub(crate) struct Which {
    /// The branch whose policy names the keys [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The commit [default: HEAD]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Remote {
    /// The git remote [default: origin]
    remote: Option<String>,
}

pub(super) fn run(command: &Command, context: &Context) -> Result<u8, Failure> {
    let home = Home::from_env()?;
    let request = Request {
        directory: context.directory(),
        base: None,
        head: None,
        network: context.network()?,
    };
    let read = |Which { base, head }: &Which| {
        let (head, base) = (head.as_deref(), base.as_deref());
        let network = bumpgate_host::Network::Offline;
        bumpgate_proof::records(
            Request {
                base,
                head,
                network,
                ..request
            },
            &home,
        )
    };
    let (transfer, Remote { remote }, done) = match command {
        Command::Show { which, envelopes } => return show(&read(which)?, *envelopes, context),
        Command::Verify(which) => return verify(&read(which)?, context),
        Command::Settle(args) => return settle(args, &home, context),
        Command::Fetch(remote) => (Transfer::Fetch, remote, "this clone has every record of"),
        Command::Push(remote) => (Transfer::Push, remote, "every signed record is on"),
        Command::Restore(remote) => (Transfer::Restore, remote, "the log is whole, here and on"),
    };
    let remote = bumpgate_proof::transfer(request, transfer, remote.as_deref(), &home)?;
    let said = match &remote {
        Some(remote) => format!("{done} {remote}"),
        None => "the log is whole".to_owned(),
    };
    context.result(&lines(&[said]), &json!({ "schema": 1, "remote": remote }))?;
    Ok(0)
}

fn settle(args: &Settle, home: &Home, context: &Context) -> Result<u8, Failure> {
    let request = args.change.request(context, context.network()?);
    let key = args.key.file(context);
    let settled = bumpgate_proof::settle(request, &args.commit, key.as_deref(), home)?;
    let (commit, by, is_signed) = (settled.commit.as_str(), &settled.by, settled.is_signed);
    let text = [
        format!("{by} settles the debt of {}", short(commit)),
        reach_of(is_signed).to_owned(),
    ];
    let json = json!({ "schema": 1, "commit": commit, "by": by, "signed": is_signed });
    context.result(&lines(&text), &json)?;
    Ok(0)
}

/// Each of them is outside text.
pub(super) fn lines(lines: &[String]) -> String {
    lines.iter().map(|line| printable(line) + "\n").collect()
}

pub(super) fn reach_of(is_signed: bool) -> &'static str {
    if is_signed {
        "it is signed; others see it after `bumpgate proof push`"
    } else {
        "it is local and unsigned, and serves only this clone"
    }
}

fn show(records: &Records, envelopes: bool, context: &Context) -> Result<u8, Failure> {
    if envelopes {
        let stored = records.records.iter().filter_map(|it| it.1.as_ref());
        print(&stored.map(Envelope::to_json).collect::<String>())?;
    } else {
        let mut text = vec![summary(records)];
        for (record, _) in &records.records {
            text.extend([String::new(), heading(record)]);
            let details = record.iter().flat_map(|entry| details(&entry.it));
            text.extend(details.map(|(name, value)| format!("  {name:11}{value}")));
        }
        context.result(&lines(&text), &json(records))?;
    }
    Ok(u8::from(records.records.is_empty()))
}

fn verify(records: &Records, context: &Context) -> Result<u8, Failure> {
    let each = records
        .records
        .iter()
        .map(|it| format!("  {}", heading(&it.0)));
    let text: Vec<_> = [summary(records)].into_iter().chain(each).collect();
    context.result(&lines(&text), &json(records))?;
    Ok(records.verdict.unwrap_or(Verdict::Block).exit_code())
}

fn summary(records: &Records) -> String {
    let (commit, target) = (short(records.commit.as_str()), &records.target);
    match records.verdict {
        Some(_) if records.is_off_target => format!(
            "{commit} has a proof, but against a base that the default branch lacks, whose policy \
             could be anybody's"
        ),
        Some(verdict) => format!(
            "{commit} has a proof that says `{}`, and that counts under the policy of {target}",
            verdict.as_str()
        ),
        None => format!("{commit} has no proof that counts under the policy of {target}"),
    }
}

fn heading(record: &Result<Entry, Void>) -> String {
    match record {
        Ok(entry) => {
            let (noun, id, at) = (entry.it.noun(), short(&entry.id), entry.it.at());
            let by = if entry.is_local { "by" } else { "signed by" };
            format!("{noun} {id}, {by} {} at {at:.0}", entry.maker())
        }
        Err(void) => void.to_finding().message,
    }
}

fn details(body: &Body) -> Vec<(&'static str, String)> {
    match body {
        Body::Proof(proof) => proof_details(proof),
        Body::Approval(it) => {
            let reason = it.reason.clone().map(|it| ("reason", it));
            let expires = ("expires", format!("{:.0}", it.expires));
            [expires].into_iter().chain(reason).collect()
        }
        Body::Objection(it) => vec![("reason", it.reason.clone())],
        Body::Withdrawal(it) => vec![("objection", short(&it.objection).to_owned())],
        Body::Debt(it) => vec![("reason", it.reason.clone())],
        Body::Settlement(it) => vec![("debt", short(&it.debt).to_owned())],
    }
}

fn proof_details(proof: &Proof) -> Vec<(&'static str, String)> {
    let only = if proof.partial { " --only" } else { "" };
    let sandbox = if proof.sandboxed { "" } else { " --no-sandbox" };
    let made = format!(
        "{}{only}{sandbox}, of bumpgate {}",
        proof.command, proof.version
    );
    let mut all = vec![
        ("verdict", proof.verdict.clone()),
        ("command", made),
        ("base", proof.base.clone()),
        ("policy", proof.policy.clone().unwrap_or("none".to_owned())),
    ];
    all.extend(proof.valid_until.map(|day| ("ends", day.to_string())));
    let data = proof.advisories.iter();
    all.extend(data.map(|it| ("advisories", format!("{} as of {:.0}", it.source, it.as_of))));
    all.extend(proof.toolchains.iter().map(|it| ("toolchain", it.clone())));
    all.extend(proof.commands.iter().map(|it| {
        let result = it.detail.as_deref().unwrap_or_default();
        ("ran", format!("{}: {result}", it.subject))
    }));
    for spec in &proof.specs {
        all.extend(spec.criteria.iter().map(|it| {
            let (name, id) = (&spec.name, &it.id);
            ("spec", format!("{name}/{id} {}: {}", it.result, it.detail))
        }));
    }
    let holds = proof.holds.iter();
    all.extend(holds.map(|it| {
        (
            "holds",
            format!("{}[{}]: {}", it.verdict, it.source, it.message),
        )
    }));
    all
}

fn json(records: &Records) -> Value {
    let each = records.records.iter().map(|(record, envelope)| {
        let mut value = match record {
            Ok(it) => json!({ "id": it.id, "kind": it.it.noun(), "counts": true, "by": it.by, "local": it.is_local }),
            Err(it) => json!({ "id": it.id, "kind": it.noun, "counts": false, "fault": it.fault }),
        };
        let statement = envelope.as_ref().map(Envelope::statement);
        value["statement"] = statement.and_then(|it| serde_json::from_slice(it).ok()).unwrap_or_default();
        value
    });
    json!({
        "schema": 1,
        "commit": records.commit.as_str(),
        "verdict": records.verdict.map(Verdict::as_str),
        "records": each.collect::<Vec<_>>(),
    })
}
