// What the sizes and offsets in src/discovery/macos.rs stand for, in the terms of Apple's headers.
#include <stddef.h>
#include <sys/proc_info.h>

// Names a field's offset, and is -1 unless the field is as wide as the Rust code reads it.
#define FIELD(path, width) \
    (sizeof(((struct socket_fdinfo *)0)->psi.path) == (width) ? offsetof(struct socket_fdinfo, psi.path) : -1)

#define SOCKET_FDINFO_SIZE sizeof(struct socket_fdinfo)
#define SOI_KIND FIELD(soi_kind, 4)
#define INSI_LPORT FIELD(soi_proto.pri_tcp.tcpsi_ini.insi_lport, 4)
#define INSI_VFLAG FIELD(soi_proto.pri_tcp.tcpsi_ini.insi_vflag, 1)
#define INSI_LADDR_V4 FIELD(soi_proto.pri_tcp.tcpsi_ini.insi_laddr.ina_46.i46a_addr4, 4)
#define TCPSI_STATE FIELD(soi_proto.pri_tcp.tcpsi_state, 4)
