//! The seccomp filter. See seccomp(2).

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW,
    SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS, c_long, sock_filter,
};

/// `AUDIT_ARCH_*`. A call under another instruction set has other numbers, and ends the process.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};

/// The first number after Linux 6.5's. Later calls, and those of x32, seem not to exist.
const FIRST_UNKNOWN: u32 = 452;

const REFUSED: &[c_long] = &[
    // The network, and other programs' sockets.
    libc::SYS_socket,
    libc::SYS_socketpair,
    libc::SYS_connect,
    libc::SYS_io_uring_setup,
    // Leaving the process group, which is how limits are kept and everything is ended.
    libc::SYS_setsid,
    libc::SYS_setpgid,
    // What is shared with the user's other programs, and is no file.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_setpriority,
    libc::SYS_unshare,
    libc::SYS_syslog,
];

const SIGNALS: &[c_long] = &[
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
    libc::SYS_pidfd_send_signal,
];

/// Landlock does not guard a file's mode, owner, times or attributes. Calls that change them
/// succeed and do nothing, since `touch`, `cp` and linkers make them in passing.
const IGNORED: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

#[allow(unsafe_code)]
pub fn is_supported() -> bool {
    let action = SECCOMP_RET_KILL_PROCESS;
    // SAFETY: the call only reads `action`.
    let answer =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &action) };
    ARCHITECTURE.is_some() && answer == 0
}

pub fn program(may_signal: bool) -> Vec<sock_filter> {
    let op = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| op(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let answer = |action| op(BPF_RET, action, 0, 0);
    let fail_if = |test, number, errno: i32| {
        [op(BPF_JMP | test, number, 0, 1), answer(SECCOMP_RET_ERRNO | errno as u32)]
    };
    // In `seccomp_data`, the call's number lies at 0 and the architecture at 4.
    let mut program = vec![
        load(4),
        op(BPF_JMP | BPF_JEQ, ARCHITECTURE.unwrap_or(0), 1, 0),
        answer(SECCOMP_RET_KILL_PROCESS),
        load(0),
    ];
    program.extend(fail_if(BPF_JGE, FIRST_UNKNOWN, libc::ENOSYS));
    let refused = REFUSED.iter().chain(if may_signal { &[] } else { SIGNALS });
    program.extend(refused.flat_map(|&call| fail_if(BPF_JEQ, call as u32, libc::EPERM)));
    program.extend(IGNORED.iter().flat_map(|&call| fail_if(BPF_JEQ, call as u32, 0)));
    program.push(answer(SECCOMP_RET_ALLOW));
    program
}
