"""Tells Nav2's keepout filter where its mask is. The only use of nav2_msgs."""

from nav2_msgs.msg import CostmapFilterInfo
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

KEEPOUT_FILTER = 0


def announce(node: Node, mask_topic: str, qos: QoSProfile) -> Publisher:
    publisher = node.create_publisher(CostmapFilterInfo, "keepout_filter_info", qos)
    publisher.publish(
        CostmapFilterInfo(
            type=KEEPOUT_FILTER, filter_mask_topic=mask_topic, base=0.0, multiplier=1.0
        )
    )
    return publisher
