"""Makes a witness small and simple."""


def simplify_values(claim, instance, certificate, budget):
    return certificate


def shrink_text(claim, certificate, budget):
    return certificate
