// OpenSceneGraph's CullVisitor over osg::LOD. It needs no GL context. See ../README.md for the
// input and the output.

#include <chrono>
#include <iostream>
#include <limits>
#include <vector>

#include <osg/LOD>
#include <osgUtil/CullVisitor>

namespace {

std::vector<unsigned> listed;

// The cheapest leaf there can be. A real one would also be sorted into a render bin.
class Proxy : public osg::Node {
public:
    Proxy(unsigned id, const osg::BoundingBox& box) : id_(id), box_(box) {}

    osg::BoundingSphere computeBound() const override { return box_; }

    void accept(osg::NodeVisitor& visitor) override {
        if (!static_cast<osgUtil::CullVisitor&>(visitor).isCulled(box_)) listed.push_back(id_);
    }

private:
    unsigned id_;
    osg::BoundingBox box_;
};

osg::Vec3 readPoint() {
    osg::Vec3 point;
    std::cin >> point.x() >> point.y() >> point.z();
    return point;
}

osg::Matrix readView() {
    const osg::Vec3d eye = readPoint(), forward = readPoint();
    return osg::Matrix::lookAt(eye, eye + forward, osg::Vec3d(osg::Y_AXIS));
}

osg::ref_ptr<osg::Group> readForest(unsigned count) {
    osg::ref_ptr<osg::Group> roots = new osg::Group;
    std::vector<osg::LOD*> nodes;
    for (unsigned id = 0; id < count; ++id) {
        int parent;
        std::cin >> parent;
        const osg::Vec3 centre = readPoint(), half = readPoint();
        float range;
        std::cin >> range;

        osg::Node* node = new Proxy(id, {centre - half, centre + half});
        osg::LOD* lod = nodes.emplace_back(range > 0 ? new osg::LOD : nullptr);
        if (lod) {
            lod->setCenter(centre);
            lod->setRadius(half.length());
            lod->addChild(node, range, std::numeric_limits<float>::max());
            node = lod;
        }
        if (parent < 0) {
            roots->addChild(node);
            continue;
        }
        osg::LOD* above = nodes.at(parent);
        if (above->getNumChildren() == 1) above->addChild(new osg::Group, 0, above->getMinRange(0));
        above->getChild(1)->asGroup()->addChild(node);
    }
    return roots;
}

}  // namespace

int main() {
    std::ios::sync_with_stdio(false);
    std::cin.exceptions(std::ios::failbit);
    unsigned threads, frames, count;
    double fovY, aspect, nearPlane;
    std::cin >> threads >> fovY >> aspect >> nearPlane >> frames >> count;
    std::vector<osg::Matrix> views;
    while (views.size() < frames) views.push_back(readView());
    const osg::ref_ptr<osg::Group> forest = readForest(count);

    const osg::ref_ptr<osgUtil::CullVisitor> cull = osgUtil::CullVisitor::create();
    cull->setStateGraph(new osgUtil::StateGraph);
    cull->setRenderStage(new osgUtil::RenderStage);
    cull->setCullingMode(osg::CullSettings::VIEW_FRUSTUM_SIDES_CULLING |
                         osg::CullSettings::NEAR_PLANE_CULLING);
    cull->setComputeNearFarMode(osg::CullSettings::DO_NOT_COMPUTE_NEAR_FAR);
    const osg::ref_ptr<osg::Viewport> viewport = new osg::Viewport(0, 0, 1080 * aspect, 1080);
    const auto lens = osg::Matrix::perspective(osg::RadiansToDegrees(fovY), aspect, nearPlane, 1e7);

    std::vector<std::pair<std::chrono::nanoseconds, std::vector<unsigned>>> results;
    for (const osg::Matrix& view : views) {
        const auto start = std::chrono::steady_clock::now();
        listed.clear();
        cull->reset();
        cull->pushViewport(viewport);
        cull->pushProjectionMatrix(new osg::RefMatrix(lens));
        cull->pushModelViewMatrix(new osg::RefMatrix(view), osg::Transform::ABSOLUTE_RF);
        forest->accept(*cull);
        cull->popModelViewMatrix();
        cull->popProjectionMatrix();
        cull->popViewport();
        results.emplace_back(std::chrono::steady_clock::now() - start, listed);
    }
    for (const auto& [time, ids] : results) {
        std::cout << time.count();
        for (unsigned id : ids) std::cout << ' ' << id;
        std::cout << '\n';
    }
}
