"""Lists the types of the members of Unity's own classes that scripts most often observe."""

_VECTOR = "float: x y z w magnitude sqrMagnitude Distance Dot Angle SignedAngle Magnitude SqrMagnitude"
_COMPONENT = "Transform: transform; GameObject: gameObject; bool: enabled CompareTag"
_MEMBERS = {
    "Agent": f"{_COMPONENT}; int: StepCount MaxStep CompletedEpisodes; float: GetCumulativeReward",
    "MonoBehaviour": _COMPONENT,
    "Collider": _COMPONENT,
    "GameObject": "Transform: transform; GameObject: gameObject; bool: activeSelf activeInHierarchy CompareTag",
    "Transform": f"{_COMPONENT} ; Transform: parent GetChild; Quaternion: rotation localRotation; Vector3: position "
    "localPosition localScale lossyScale eulerAngles localEulerAngles forward right up TransformPoint "
    "TransformDirection TransformVector InverseTransformPoint InverseTransformDirection InverseTransformVector",
    "Rigidbody": f"{_COMPONENT}; Vector3: position velocity linearVelocity angularVelocity centerOfMass "
    "worldCenterOfMass; Quaternion: rotation; float: mass",
    "Rigidbody2D": f"{_COMPONENT}; Vector2: position velocity linearVelocity; float: rotation angularVelocity mass",
    "CharacterController": f"{_COMPONENT}; Vector3: velocity; bool: isGrounded",
    "RaycastHit": "float: distance; Vector3: point normal",
    "Vector2": f"{_VECTOR}; Vector2: normalized zero one up down left right Lerp ClampMagnitude Scale",
    "Vector3": f"{_VECTOR}; Vector3: normalized zero one up down left right forward back Lerp ClampMagnitude Scale "
    "Cross Project ProjectOnPlane",
    "Quaternion": "float: x y z w Angle Dot; Vector3: eulerAngles; Quaternion: normalized identity Euler Inverse "
    "FromToRotation LookRotation",
    "Time": "float: time deltaTime fixedDeltaTime fixedTime",
    "Mathf": "float: Abs Sign Sin Cos Atan2 Sqrt Pow Exp Log Min Max Clamp Clamp01 Lerp InverseLerp Round Floor Ceil "
    "DeltaAngle PI Deg2Rad Rad2Deg; int: RoundToInt FloorToInt CeilToInt",
}
UNITY_MEMBER_TYPES = {
    f"{owner}.{member}": kind.strip()
    for owner, groups in _MEMBERS.items()
    for kind, _, members in (group.partition(":") for group in groups.split(";"))
    for member in members.split()
}
VALUE_COUNTS = {
    **dict.fromkeys(("int", "Int32", "float", "Single", "bool", "Boolean"), 1),
    **{"Vector2": 2, "Vector3": 3, "Vector4": 4, "Quaternion": 4},
}
"""How many values ML-Agents observes of each type."""
