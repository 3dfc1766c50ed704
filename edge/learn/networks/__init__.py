"""Training of the networks. Only this package needs torch.

Fire and quiet footage differ in blur, noise and exposure by accident of their sources. A network would learn
that if it could, so every example is varied in all three.
"""
