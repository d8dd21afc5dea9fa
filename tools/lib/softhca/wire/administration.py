# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The records of subnet administration."""

from softhca.wire import subnet
from softhca.wire.layout import Layout

_PATH = """raw_traffic:1 -:3 flow_label:20 hop_limit:8 tclass:8 reversible:1 numb_path:7 pkey:16x
    qos_class:12 sl:4 mtu_selector:2 mtu:6 rate_selector:2 rate:6
    packet_life_time_selector:2 packet_life_time:6"""

ATTRIBUTES = {
    **subnet.GENERAL_ATTRIBUTES,
    0x11: subnet.NODE_INFO.within("NodeRecord", "!lid:16 -:16", subnet.NODE_DESCRIPTION.words),
    0x12: subnet.PORT_INFO.within("PortInfoRecord", "!endport_lid:16 !port_num:8 options:8x"),
    0x13: subnet.SL_TO_VL_TABLE.within("SLtoVLMappingTableRecord",
                                       "!lid:16 !input_port_num:8 !output_port_num:8 -:32"),
    0x14: subnet.SWITCH_INFO.within("SwitchInfoRecord", "!lid:16 -:16"),
    0x15: subnet.LINEAR_TABLE.within("LinearForwardingTableRecord", "!lid:16 !block_num:16 -:32"),
    0x16: subnet.RANDOM_TABLE.within("RandomForwardingTableRecord", "!lid:16 !block_num:16 -:32"),
    0x17: subnet.MULTICAST_TABLE.within("MulticastForwardingTableRecord",
                                        "!lid:16 !position:4 -:3 !block_num:9 -:32"),
    0x18: subnet.SM_INFO.within("SMInfoRecord", "!lid:16 -:16"),
    0x20: Layout("LinkRecord", "!from_lid:16 !from_port:8 !to_port:8 !to_lid:16"),
    0x30: subnet.GUID_INFO.within("GUIDInfoRecord", "!lid:16 !block_num:8 -:40"),
    0x31: Layout("ServiceRecord", """
        !service_id:64x service_gid:gid service_pkey:16x -:16 service_lease:32 service_key:bytes16
        !service_name:text64 service_data8:8*16 service_data16:16*8 service_data32:32*4
        service_data64:64*2"""),
    0x33: subnet.PKEY_TABLE.within("PKeyTableRecord", "!lid:16 !block_num:16 !port_num:8 -:24"),
    0x35: Layout("PathRecord", f"""
        service_id:64x !dgid:gid !sgid:gid !dlid:16 !slid:16 {_PATH} preference:8 -:48""",
                 mtu=subnet.MTUS),
    0x36: subnet.VL_ARBITRATION_TABLE.within("VLArbitrationTableRecord",
                                             "!lid:16 !output_port_num:8 !block_num:8 -:32"),
    0x38: Layout("MCMemberRecord", """
        !mgid:gid port_gid:gid qkey:32x !mlid:16x mtu_selector:2 mtu:6 tclass:8 pkey:16x
        rate_selector:2 rate:6 packet_life_time_selector:2 packet_life_time:6
        sl:4 flow_label:20 hop_limit:8 scope:4 !join_state:4 proxy_join:1 -:23""", mtu=subnet.MTUS),
    0x39: Layout("TraceRecord", """
        gid_prefix:64x id_generation:16 -:8 node_type:8 node_id:64x chassis_id:64x
        entry_port_id:64x exit_port_id:64x entry_port:8 exit_port:8"""),
    0x3a: Layout("MultiPathRecord", f"""
        {_PATH} service_id_high:8x independence_selector:2 gid_scope:6 !sgid_count:8 !dgid_count:8
        service_id_low:56x gids:rest""", mtu=subnet.MTUS),
    0x3b: Layout("ServiceAssociationRecord", "service_key:bytes16 !service_name:text64"),
    0xf3: subnet.INFORM_INFO.within("InformInfoRecord", "subscriber_gid:gid enum:16 -:48"),
}
