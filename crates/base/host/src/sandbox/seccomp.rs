//! The system calls that Landlock does not govern: sockets, keyrings and shared memory.

use std::collections::BTreeMap;

use seccompiler::SeccompCmpOp::{MaskedEq, Ne};
use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// The low bits of a socket's type; the others are flags.
const SOCKET_TYPE: u64 = 0xf;
/// Set in the numbers of x86-64's second system call table.
const X32: i64 = 0x4000_0000;

/// Calls that reach other processes' state, or that make sockets behind the filter's back.
const ABSENT: &[i64] = &[
    libc::SYS_io_uring_setup,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_msgctl,
    libc::SYS_msgrcv,
    libc::SYS_msgsnd,
    libc::SYS_semctl,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_shmat,
    libc::SYS_shmctl,
];

pub(super) fn restrict(network: bool) -> Result<(), Error> {
    let number = |constant: i32| u64::from(constant.cast_unsigned());
    // A call with no rules is always refused.
    let sockets = if network {
        let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        vec![all_of(&families.map(|family| (0, Ne, number(family))))?]
    } else {
        Vec::new()
    };
    // One end of a datagram pair can still send to any address. A raw pair is a datagram pair.
    let of_type = |kind| all_of(&[(1, MaskedEq(SOCKET_TYPE), number(kind))]);
    let pairs = vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?];
    // An error that tests rarely meet, so that a want of loopback can be told from their faults.
    let calls = [(libc::SYS_socket, sockets), (libc::SYS_socketpair, pairs)];
    refuse(libc::EAFNOSUPPORT, calls)?;

    refuse(
        libc::EPERM,
        [(libc::SYS_prlimit64, vec![all_of(&[(0, Ne, 0)])?])],
    )?;
    refuse(libc::ENOSYS, ABSENT.iter().map(|&call| (call, Vec::new())))
}

fn all_of(tests: &[(u8, SeccompCmpOp, u64)]) -> Result<SeccompRule, Error> {
    let conditions = tests.iter().cloned().map(|(argument, operator, value)| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operator, value)
    });
    Ok(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?)
}

fn refuse(
    errno: i32,
    calls: impl IntoIterator<Item = (i64, Vec<SeccompRule>)>,
) -> Result<(), Error> {
    let both_tables = |(call, rules): (i64, Vec<_>)| [(call | X32, rules.clone()), (call, rules)];
    let rules: BTreeMap<_, _> = calls.into_iter().flat_map(both_tables).collect();
    let refusal = SeccompAction::Errno(errno.cast_unsigned());
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, architecture)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
