"""What the paper draws: hidden states in their first two principal components."""

import numpy as np
import torch
from sklearn.decomposition import PCA

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.scanpaths.attribution import Case
from duckrabbit.studies.scanpaths.network import Network, batches


def project(case: Case) -> Arrays:
    """For each fixation, the state after it and the label predicted were the trial to end there."""
    network = Network.of(case.weights, case.device)
    inputs = network.standardised(case.data.values)
    states = torch.empty(len(inputs), network.lstm.hidden_size, device=case.device)
    for batch in batches(case.data, case.device):
        states[batch.fixations[batch.real]] = network.states(inputs[batch.fixations])[batch.real]
    components = PCA(2, svd_solver="covariance_eigh")
    return {
        "points": np.asarray(components.fit_transform(states.cpu().double().numpy())),
        "variance": components.explained_variance_ratio_,
        "predicted": network.readout(states).argmax(1).cpu().numpy(),
    }
